// What init reads from projects in Python, Go and Java.
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { subcommandsIn } from '../../dist/chaos/init/languages/candidates.js';
import { databaseCommands } from '../../dist/chaos/init/languages/database.js';
import { workerPrograms } from '../../dist/chaos/init/languages/find-worker.js';
import { otherProject } from '../../dist/chaos/init/languages/languages.js';
import { Launcher } from '../../dist/chaos/init/languages/launcher.js';
import { messageLines } from '../../dist/chaos/init/languages/messages.js';
import { Samples } from '../../dist/chaos/init/languages/sample-value.js';
import { servicesFor, settingsOf, temporalSettings } from '../../dist/chaos/init/languages/settings.js';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();

function codeOf(files) {
  process.chdir(mkdtempSync(join(parent, 'project-')));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  return otherProject();
}

function workflowsIn(files) {
  const code = codeOf(files);
  const samples = new Samples(code);
  return code.language.workflows(code).map((workflow) => ({
    name: workflow.name,
    args: workflow.parameters.map((field) => samples.of(field)),
    messages: messageLines(workflow, samples),
    ...(workflow.dynamic && { dynamic: true }),
  }));
}

function commandsIn(files) {
  const code = codeOf(files);
  return workerPrograms(code, code.language.workflows(code).slice(0, 1)).map(({ command, env }) =>
    [...Object.entries(env ?? {}).map((pair) => pair.join('=')), command].join(' '),
  );
}

const servicesIn = (files) => servicesFor({ filesWith: () => [], manifest: {} }, codeOf(files));

const FLOWS = 'from temporalio import workflow\n@workflow.defn\nclass Order: ...';
const WORKER = 'from temporalio.worker import Worker\n';
const MAIN = '\nif __name__ == "__main__": main()';

describe('Python', () => {
  test("a workflow's name, input and messages", () => {
    const found = workflowsIn({
      'app/names.py': 'PLACE = "place-order"',
      'app/models.py': `
class Speed(StrEnum):
    SLOW = auto()
class Keyed(BaseModel):
    order_id: str
class Line(BaseModel):
    sku: str = Field(alias="SKU")
    count: int = Field(..., gt=0)
    gift: bool = Field(False)
class Order(Keyed):
    """What is bought: anything."""
    LIMIT: ClassVar[int]
    lines: typing.List[
        "Line"
    ]
    speed: Speed | None
    wrap: Optional[Literal["paper", "box"]]
    note: str | None = None`,
      'app/flows.py': `
from temporalio import workflow
# @workflow.defn
# class Old: ...
@workflow.defn(sandboxed=False, name=names.PLACE)
class PlaceOrder:
    @workflow.signal
    def decide(self, decision: str) -> None: ...
    @workflow.signal(dynamic=True)
    def other(self, name: str, args: Sequence[RawValue]) -> None: ...
    @workflow.run
    async def run(
        self,
        order: Order,  # the order (as sent), whole
        tries: int = 3,
    ) -> None:
        await workflow.wait_condition(lambda: self._decision == "rejected" or self._decision == "approved")
@workflow.defn(dynamic=True)
class Any:
    @workflow.run
    async def run(self, args: Sequence[RawValue]): ...`,
      'app/start.py': 'line = Line(sku="A-1", count=3)',
    });
    expect(found).toEqual([
      {
        name: 'place-order',
        args: [{ order_id: 'example', lines: [{ SKU: 'A-1', count: 3 }], speed: 'slow', wrap: 'paper' }],
        messages: ["await workflow.signal('decide', 'approved');"],
      },
      { name: 'Any', args: [], messages: [], dynamic: true },
    ]);
  });

  test.each([
    [
      'a module of a package',
      { 'app/flows.py': FLOWS, 'app/run.py': `${WORKER}from app.flows import Order${MAIN}` },
      ['python3 -m app.run'],
    ],
    [
      'a package under src',
      {
        'src/shop/__init__.py': '',
        'src/shop/flows.py': FLOWS,
        'src/shop/__main__.py': `${WORKER}from . import flows`,
      },
      ['PYTHONPATH=src python3 -m shop'],
    ],
    [
      'a FastAPI application that starts it',
      {
        'flows.py': FLOWS,
        'jobs.py': `${WORKER}import flows`,
        'api.py': 'import jobs\ndef make():\n    return FastAPI(lifespan=jobs.lifespan)\napp = make()',
      },
      ['python3 -m uvicorn api:app --port "$PORT"'],
    ],
    [
      "a command of Django's",
      {
        'manage.py': MAIN,
        'shop/flows.py': FLOWS,
        'shop/management/commands/consume.py': `${WORKER}import shop.flows`,
      },
      ['python3 manage.py consume'],
    ],
    [
      'a script of pyproject.toml',
      {
        'pyproject.toml': '[project.scripts]\nshop = "shop.cli:main"\nwipe = "shop.wipe:main"',
        ...{ '.venv/bin/python': '', '.venv/bin/shop': '', '.venv/bin/wipe': '' },
        ...{
          'shop/flows.py': FLOWS,
          'shop/cli.py': `${WORKER}import shop.flows`,
          'shop/wipe.py': 'import shop.flows',
        },
      },
      ['.venv/bin/shop'],
    ],
    [
      'a Compose service, and no target that formats',
      {
        'compose.yaml': `services:
  jobs:
    command: sh -c "uv run --frozen python /srv/main.py --queues \${QUEUES:-orders}"
    environment: { ROLE: jobs, DB_HOST: db, API_TOKEN: abc }`,
        Makefile: 'tidy:\n\tpython -m black main.py\n',
        'main.py': `${WORKER}${FLOWS}${MAIN}`,
      },
      ['ROLE=jobs python3 main.py --queues orders', 'python3 main.py'],
    ],
    [
      'a Procfile',
      { Procfile: 'web: python -m site_ --port $PORT\n', 'site_.py': `${WORKER}${FLOWS}` },
      ['python3 -m site_ --port "$PORT"'],
    ],
  ])('the worker is %s', (_, files, commands) => {
    expect(commandsIn(files)).toEqual(commands);
  });

  test("migrations are the project's own commands, and none that writes or drops one", () => {
    const code = codeOf({
      'flows.py': FLOWS,
      'db/alembic.ini': '',
      Makefile: `PY := poetry run python
migrate:
\t@$(PY) -m alembic upgrade heads
migration:
\t$(PY) -m alembic revision --autogenerate
migrate-one:
\t$(PY) -m alembic upgrade $(TO)
seed:
\t$(PY) seed.py
`,
    });
    expect(databaseCommands(code, { postgres: true })).toEqual({
      migrate: ['python3 -m alembic upgrade heads', 'python3 -m alembic -c db/alembic.ini upgrade head'],
      seed: ['python3 seed.py'],
    });
  });

  const SETTINGS = {
    'config.py': `import temporalio, sqlalchemy
class Base(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SHOP_")
class Settings(Base):
    store: str = "postgresql+asyncpg://me:pw@localhost/shop"
    signing_secret: str
    region: str = Field(validation_alias="region")
    site_url: str = "http://localhost:3000"
    temporal_host: str = "localhost"`,
  };

  test('the required fields of pydantic-settings get values, and a URL keeps its driver', () => {
    expect(servicesIn(SETTINGS)).toMatchObject({ postgres: true });
    expect(servicesIn(SETTINGS).env).toEqual({
      SHOP_STORE: expect.stringMatching(/^postgresql\+asyncpg:\/\/\$\{DATABASE_URL.username}/),
      SHOP_SIGNING_SECRET: 'example',
      REGION: 'example',
    });
    const code = codeOf(SETTINGS);
    expect(temporalSettings(code, settingsOf(code)).env).toEqual({
      SHOP_TEMPORAL_HOST: '${TEMPORAL_ADDRESS.hostname}',
    });
  });

  test('a value that the worker refuses gives way to the next, until there is none', () => {
    const services = servicesIn(SETTINGS);
    const launcher = new Launcher({}, otherProject(), services);
    const error = '1 validation error for Settings\nsigning_secret\n  Value error, it is too short';
    expect([launcher.mend(error), services.env.SHOP_SIGNING_SECRET.length]).toEqual([true, 44]);
    expect([launcher.mend(error), launcher.mend(error), launcher.mend('No module named x')]).toEqual([
      true,
      false,
      false,
    ]);
  });
});

describe('Go', () => {
  const SAGA = `package saga
import "go.temporal.io/sdk/workflow"
const (
	Track = "track"
	Moved = "moved"
	Delivered = "delivered"
)
type Kind string
const Gift Kind = "gift"
type Keyed struct { ID string }
type Order struct {
	Keyed
	Cents  int64 \`json:"total_cents,omitempty"\`
	Items  []*Item
	Kind   Kind
	Hidden string \`json:"-"\`
	secret string
}
type Item struct { SKU string }
type Update struct { Status string }
func Place(
	ctx workflow.Context,
	order *Order, // (whole)
	from, to string,
) error { return new(run).wait(ctx) }
func child(ctx workflow.Context) { workflow.GetSignalChannel(ctx, "other") }
func (r *run) wait(ctx workflow.Context) error {
	workflow.GetSignalChannel(ctx, Moved)
	workflow.ExecuteChildWorkflow(ctx, child)
	ch := workflow.GetSignalChannel(ctx, Track)
	var update Update
	for update.Status != Delivered { ch.Receive(ctx, &update) }
	return workflow.SignalExternalWorkflow(ctx, "id", "", Moved, nil).Get(ctx, nil)
}`;
  const GO = {
    'saga/saga.go': SAGA,
    'billing/item.go': 'package billing\ntype Item struct { Price int }',
    'cmd/report/main.go': 'package main\nimport "shop/saga"\nfunc main() {}',
    'cmd/shop/main.go': `package main
import ("shop/saga"; "go.temporal.io/sdk/worker")
func main() { w.RegisterWorkflowWithOptions(saga.Place, workflow.RegisterOptions{Name: "place"}) }`,
  };

  test("a workflow's name and input, and the signals that its helpers wait for from outside", () => {
    expect(workflowsIn(GO)).toEqual([
      {
        name: 'place',
        args: [
          { id: 'example', total_cents: 100, items: [{ sku: 'example' }], kind: 'gift' },
          'example',
          'example',
        ],
        messages: ["await workflow.signal('track', { status: 'delivered' });"],
      },
    ]);
  });

  test("an image's command is run from the source, before what Compose adds to it", () => {
    const files = {
      Dockerfile: `FROM golang AS build
RUN --mount=type=cache,target=/go \\
    CGO_ENABLED=0 go build -o /bin/app ./cmd/shop
FROM scratch AS jobs
ENTRYPOINT ["/bin/app", "worker"]
FROM scratch
ENTRYPOINT ["/bin/app", "api"]`,
      'deploy/docker-compose.yml':
        'services:\n  jobs:\n    build: { context: .., target: jobs }\n    command: ["-v"]',
    };
    expect(commandsIn({ ...GO, ...files })).toEqual(
      ['worker', 'worker -v', 'api', ''].map((args) => `go run ./cmd/shop ${args}`.trim()),
    );
  });

  test('a tag names a variable', () => {
    const config =
      'package saga\ntype C struct { Zone string `env:"ZONE,required"`\n Size int `env:"SIZE" envDefault:"1"` }';
    expect(servicesIn({ ...GO, 'saga/config.go': config }).env).toEqual({ ZONE: 'example' });
  });
});

describe('Java', () => {
  const JAVA = {
    'src/main/java/trips/Trip.java': `package trips;
import io.temporal.workflow.*;
@WorkflowInterface
public interface Trip {
  String NAME = "book-trip";
  @WorkflowMethod(name = NAME)
  String book(Booking booking, final Guest guest);
  @SignalMethod void confirm(boolean accepted);
}`,
    'src/main/java/trips/TripImpl.java':
      'class TripImpl implements Trip { String book() { Workflow.await(() -> ok); } }',
    'src/main/java/trips/Booking.java': `public class Booking extends Keyed {
  private static final long V = 1;
  @JsonProperty("places") private List<Seat> seats;
  LocalDate day;
}
class Keyed { private String bookingId; }
record Guest(String email, int age) {}
enum Seat { AISLE, WINDOW }`,
  };
  const PLAIN =
    'package trips;\nimport io.temporal.worker.WorkerFactory;\nclass Main { public static void main(String[] a) {} }';
  const SPRING = {
    'pom.xml': '<artifactId>spring-boot-maven-plugin</artifactId>',
    'src/main/java/App.java':
      'import org.springframework.boot.SpringApplication;\nclass App { static void main() {} }',
    'src/main/resources/application.yml': 'url: jdbc:postgresql://db/trips\nzone: ${ZONE}\nsize: ${SIZE:1}',
  };

  test("a workflow's name, input and messages", () => {
    expect(workflowsIn(JAVA)).toEqual([
      {
        name: 'book-trip',
        args: [
          { bookingId: 'example', places: ['AISLE'], day: '2030-01-15' },
          { email: 'customer@example.com', age: 1 },
        ],
        messages: ["await workflow.signal('confirm', true);"],
      },
    ]);
  });

  test.each([
    [{ 'src/main/java/trips/Main.java': PLAIN }, /^gradle --no-daemon --offline -q run$/],
    [{ 'src/main/java/trips/Main.java': PLAIN, 'pom.xml': '' }, /^java -cp target\/classes:.* trips\.Main$/],
    [SPRING, /SERVER_PORT=\$\{PORT} java -jar target\/\*\.jar$/],
  ])('the worker of project %# is found', (files, command) => {
    expect(commandsIn({ ...JAVA, ...files })).toEqual([expect.stringMatching(command)]);
  });

  test("Spring's data source and placeholders get values", () => {
    expect(servicesIn({ ...JAVA, ...SPRING }).env).toEqual({
      ZONE: 'example',
      SPRING_DATASOURCE_URL: expect.stringMatching(/^jdbc:postgresql:\/\/\$\{DATABASE_URL.hostname}/),
      SPRING_DATASOURCE_USERNAME: '${DATABASE_URL.username}',
      SPRING_DATASOURCE_PASSWORD: '${DATABASE_URL.password}',
    });
  });
});

test.each([
  [
    'Cobra',
    'Usage:\n  shop [command]\n\nAvailable Commands:\n  api   Serves HTTP\n  purge Deletes all\n  worker Takes tasks\n\nFlags:\n  run',
  ],
  [
    'Typer',
    'Usage: shop\n╭─ Commands ──╮\n│ api  Serves │\n│ purge  All  │\n│ worker  It  │\n╰─────────────╯',
  ],
  [
    'argparse',
    'usage: shop {api,purge,worker}\n\npositional arguments:\n  {api,purge,worker}\n\noptions:\n  -h',
  ],
])("the subcommands that start something are read from %s's help", (_, help) => {
  expect(subcommandsIn(help)).toEqual(['worker', 'api']);
});

test.each([
  ['Client.connect(os.environ["TEMPORAL_ADDRESS"])', {}],
  [
    'Client.connect(os.getenv("TEMPORAL_HOST", "localhost:7233"))',
    { env: { TEMPORAL_HOST: '${TEMPORAL_ADDRESS}' } },
  ],
  ['TARGET = "localhost:7244"\nClient.connect(TARGET)', { temporalPort: 7244 }],
  ['# Client.connect("localhost:7244")', {}],
  ['Client.connect("temporal.example.com:7233")', {}],
])('a worker with %s is led to the server of the run', (text, settings) => {
  const code = codeOf({ 'worker.py': WORKER + text });
  expect(temporalSettings(code, settingsOf(code))).toEqual(settings);
});

test("a worker is left no address or key of the user's own, and no local address is named for it", () => {
  const files = {
    '.env': 'BANK_URL=https://live.bank.example\nMAIL_URL=https://live.mail.example',
    'worker.py': `import temporalio, psycopg, openai
os.getenv("BANK_URL", "https://test.bank.example"), os.getenv("MOCK_URL", "http://localhost:4010")
os.environ["BANK_TOKEN"], os.environ["ORDERS_DB_URL"]`,
  };
  expect(servicesIn(files).env).toEqual({
    BANK_URL: 'https://test.bank.example',
    MAIL_URL: 'https://mail-url.invalid',
    BANK_TOKEN: 'example',
    OPENAI_API_KEY: 'example',
    ORDERS_DB_URL: '${DATABASE_URL}',
  });
});

describe('stores', () => {
  const [user, password, host, port, name] = ['username', 'password', 'hostname', 'port', 'database'].map(
    (part) => `\${MYSQL_URL.${part}}`,
  );
  const python = (text) => ({ 'worker.py': `import temporalio\n${text}` });
  const go = (driver, text) => ({
    'main.go': `package main\nimport ("go.temporal.io/sdk/worker"; _ "${driver}")\nfunc main() { ${text} }`,
  });
  const spring = (settings) => ({
    'src/main/java/App.java': 'import io.temporal.worker.Worker;',
    'src/main/resources/application.properties': settings,
  });

  test.each([
    [
      "MySQL by SQLAlchemy's URL",
      python('os.getenv("DATABASE_URL", "mysql+asyncmy://me@db/shop")'),
      { mysql: true, env: { DATABASE_URL: `mysql+asyncmy://${user}:${password}@${host}:${port}/${name}` } },
    ],
    [
      'MySQL by its client, in parts',
      { ...python('import pymysql\nos.getenv("DB_HOST")'), 'schema.sql': 'create table t (id int)' },
      { mysql: true, migrations: 'schema.sql', env: { DB_HOST: host } },
    ],
    [
      "MySQL by Go's form, with its options and without TLS",
      go('github.com/go-sql-driver/mysql', 'getEnv("STORE", "me:pw@tcp(db:3306)/shop?tls=true&loc=UTC")'),
      { mysql: true, env: { STORE: `${user}:${password}@tcp(${host}:${port})/${name}?loc=UTC` } },
    ],
    [
      "MySQL as Spring's data source",
      spring('spring.datasource.url=jdbc:mysql://localhost:3306/shop'),
      {
        mysql: true,
        env: {
          SPRING_DATASOURCE_URL: `jdbc:mysql://${host}:${port}/${name}?user=${user}&password=${password}`,
          SPRING_DATASOURCE_USERNAME: user,
          SPRING_DATASOURCE_PASSWORD: password,
        },
      },
    ],
    ['SQLite at a path in the code', go('modernc.org/sqlite', 'open("./shop.db")'), { sqlite: 'shop.db' }],
    [
      "SQLite by SQLAlchemy's URL",
      python('os.getenv("DATABASE_URL", "sqlite+aiosqlite:///./data/shop.db")'),
      { sqlite: 'data/shop.db', env: { DATABASE_URL: 'sqlite+aiosqlite:///${SQLITE_PATH}' } },
    ],
    [
      "SQLite as Spring's data source",
      spring('spring.datasource.url=jdbc:sqlite:shop.db'),
      { sqlite: 'shop.db', env: { SPRING_DATASOURCE_URL: 'jdbc:sqlite:${SQLITE_PATH}' } },
    ],
    [
      'Postgres alone, if SQLite is only what its variable falls back on',
      python('import psycopg\nos.getenv("DATABASE_URL", "sqlite:///shop.db")'),
      { postgres: true },
    ],
  ])('%s', (_, files, services) => {
    expect(servicesIn(files)).toEqual(services);
  });
});

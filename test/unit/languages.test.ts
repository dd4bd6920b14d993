// What init reads from projects in Python, Go and Java.
import { expect, test } from 'vitest';
import { go } from '../../dist/chaos/init/languages/go.js';
import { java } from '../../dist/chaos/init/languages/java.js';
import { python } from '../../dist/chaos/init/languages/python.js';
import { sampleValue } from '../../dist/chaos/init/languages/sample-value.js';
import { servicesFor, temporalSettings } from '../../dist/chaos/init/languages/settings.js';
import { scratchFolder } from '../support/servers.ts';

// The folder is searched for files such as pom.xml and .env.
process.chdir(scratchFolder());

function read(language, files) {
  const sources = new Map(Object.entries(files));
  const code = Object.values(files).join('\n');
  return {
    commands: language.starts(sources).map(({ command }) => command),
    workflows: language.workflows(sources).map(({ name, parameters, messages }) => ({
      name,
      args: parameters.map((field) => sampleValue(language, code, field)),
      messages: messages.map((message) => message.name),
    })),
  };
}

test('Python', () => {
  const found = read(python, {
    'app/flows.py': `
class Line(BaseModel):
    sku: str
    count: int = Field(..., gt=0)

@dataclass
class Order:
    """What is bought: anything."""
    order_id: str
    lines: list[Line]
    speed: Literal["slow", "fast"]
    note: str | None = None

@workflow.defn(name="place-order")
class PlaceOrder:
    @workflow.signal
    def approve(self) -> None: ...

    @workflow.run
    async def run(
        self,
        order: Order,  # the order, as sent
    ) -> None:
        await workflow.wait_condition(lambda: self.approved)`,
    'app/worker.py': 'from app.flows import PlaceOrder\nWorker(client)\nif __name__ == "__main__": main()',
    'app/start.py': 'line = Line(sku="A-1", count=3)\nif __name__ == "__main__": main()',
  });
  expect(found).toEqual({
    commands: ['python3 -m app.worker', 'python3 app/worker.py'],
    workflows: [
      {
        name: 'place-order',
        args: [{ order_id: 'example', lines: [{ sku: 'A-1', count: 3 }], speed: 'slow' }],
        messages: ['approve'],
      },
    ],
  });
});

test('Go', () => {
  const found = read(go, {
    'saga.go': `const Approve = "approve"
type Order struct {
	ID     string
	Cents  int64 \`json:"total_cents,omitempty"\`
	Items  []string
	secret string
}
func Place(ctx workflow.Context, order *Order, from, to string) error {
	workflow.GetSignalChannel(ctx, Approve).Receive(ctx, nil)
}
func Helper(ctx workflow.Context) {
}`,
    'cmd/api/main.go': 'func main() {}',
    'cmd/run/main.go':
      'func main() { w := worker.New(c); w.RegisterWorkflowWithOptions(saga.Place, workflow.RegisterOptions{Name: "place"}) }',
  });
  expect(found).toEqual({
    commands: ['go run ./cmd/run'],
    workflows: [
      {
        name: 'place',
        args: [{ id: 'example', total_cents: 100, items: ['example'] }, 'example', 'example'],
        messages: ['approve'],
      },
    ],
  });
});

test('Java', () => {
  const found = read(java, {
    'Trip.java':
      '@WorkflowInterface\npublic interface Trip {\n  @WorkflowMethod\n  String book(Booking booking, final Guest guest);\n}',
    'Booking.java':
      'public class Booking {\n  private static final long V = 1;\n  private String bookingId;\n  private List<Seat> seats;\n  public String getBookingId() { return bookingId; }\n}',
    'Guest.java': 'public record Guest(String email, int age) {}\nenum Seat { AISLE, WINDOW }',
    'Main.java': 'package trips;\nclass Main { public static void main(String[] a) { WorkerFactory f; } }',
  });
  expect(found).toEqual({
    commands: ['gradle --no-daemon -q run'],
    workflows: [
      {
        name: 'Trip',
        args: [
          { bookingId: 'example', seats: ['AISLE'] },
          { email: 'customer@example.com', age: 1 },
        ],
        messages: [],
      },
    ],
  });
});

const projectOf = (code) => ({ language: python, sources: new Map([['worker.py', code]]) });

test.each([
  ['Client.connect(os.environ["TEMPORAL_ADDRESS"])', {}],
  ['from temporalio.envconfig import ClientConfig', {}],
  [
    'Client.connect(os.getenv("TEMPORAL_HOST", "localhost:7233"))',
    { env: { TEMPORAL_HOST: '${TEMPORAL_ADDRESS}' } },
  ],
  ['Client.connect("localhost:7244")', { temporalPort: 7244 }],
  ['client.Dial(client.Options{})', {}],
  ['Client.connect("temporal.example.com:7233")', {}],
])('a worker with %s is led to the server of the run', (code, settings) => {
  expect(temporalSettings(projectOf(code), code)).toEqual(settings);
});

test('a worker is left no address or key of a real service', () => {
  const code = `import psycopg, openai
    os.getenv("BANK_URL", "https://bank.example.com"), os.getenv("MOCK_URL", "http://localhost:4010")
    os.environ["BANK_TOKEN"], os.environ["ORDERS_DB_URL"]`;
  expect(servicesFor({ filesWith: () => [], manifest: {} }, projectOf(code)).env).toEqual({
    BANK_URL: 'https://service.invalid',
    MOCK_URL: 'http://localhost:4010',
    BANK_TOKEN: 'example',
    OPENAI_API_KEY: 'example',
    ORDERS_DB_URL: '${DATABASE_URL}',
  });
});

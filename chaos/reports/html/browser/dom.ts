// The little of the DOM that the page uses. TypeScript's own DOM library would add its globals to all the Node code too.

export interface PageElement {
  innerHTML: string;
  textContent: string;
  value: string;
  hidden: boolean;
  ariaDisabled: string;
  dataset: Record<string, string | undefined>;
  previousElementSibling: PageElement;
  querySelector(selector: string): PageElement | null;
  querySelectorAll(selector: string): Iterable<PageElement>;
  getAttribute(name: string): string | null;
  closest(selector: string): PageElement | null;
  addEventListener(
    type: string,
    listener: (event: { target: PageElement; preventDefault(): void }) => void,
  ): void;
  focus(options?: { preventScroll: boolean }): void;
  scrollIntoView(): void;
}

type Navigate = (state: unknown, unused: '', url?: string) => void;

interface PageWindow {
  document: PageElement & { getElementById(id: string): PageElement | null };
  location: Pick<URL, 'hash' | 'protocol' | 'host' | 'pathname'>;
  history: { state: unknown; pushState: Navigate; replaceState: Navigate; back(): void };
  /** There is no clipboard on a page that came over plain HTTP from another machine. */
  navigator: { clipboard?: { writeText(text: string): Promise<void> } };
  getSelection(): { selectAllChildren(element: PageElement): void };
  addEventListener(type: string, listener: () => void): void;
  scrollTo(x: number, y: number): void;
}

export const browser = globalThis as unknown as PageWindow;

export function element(selector: string): PageElement {
  return browser.document.querySelector(selector)!;
}

export function elements(selector: string): PageElement[] {
  return [...browser.document.querySelectorAll(selector)];
}

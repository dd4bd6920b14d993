import { markup, type Markup } from './markup.js';

export type TermGroup = 'word' | 'verdict' | 'outcome' | 'invariant' | 'fault';
export type Definition = [group: TermGroup, name: string, meaning: string];

/** Explains the report's own words, wherever they appear. */
export class Terms {
  constructor(readonly definitions: Definition[]) {}

  meaning(group: TermGroup, name: string): string {
    return this.definitions[this.indexOf(group, name)]?.[2] ?? '';
  }

  /** The word as a button, which shows its meaning when it is hovered over or pressed. */
  button(group: TermGroup, name: string, text = name): Markup {
    const index = this.indexOf(group, name);
    return index < 0
      ? markup`${text}`
      : markup`<button class="term" popovertarget="term-${index}" title="${this.meaning(group, name)}">${text}</button>`;
  }

  /** What the buttons open. */
  popovers(): Markup[] {
    return this.definitions.map(
      ([, name, meaning], index) => markup`<p popover id="term-${index}"><b>${name}</b><br>${meaning}</p>`,
    );
  }

  private indexOf(group: TermGroup, name: string): number {
    return this.definitions.findIndex((each) => each[0] === group && each[1] === name);
  }
}

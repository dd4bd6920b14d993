/** Stands in for an inbox, which would hide a broker's disorder. It lists what it takes, as `a1` for number 1 of `a`. */
export function arrivals(before = () => {}) {
  const names = [];
  return {
    names,
    /** The first copies of one subject's events. */
    of: (subject) => [...new Set(names)].filter((name) => name[0] === subject),
    async receive(body) {
      const { subject, data } = JSON.parse(Buffer.from(body));
      await before(`${subject}${data.n}`);
      names.push(`${subject}${data.n}`);
      return 'applied';
    },
  };
}

/** `numbered('ab', 1, 2)` is a1, b1, a2, b2. */
export const numbered = (subjects, first, last) =>
  Array.from({ length: last - first + 1 }, (_, index) =>
    [...subjects].map((each) => each + (first + index)),
  ).flat();

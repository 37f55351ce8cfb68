/** The words by which one Application of a set differs from the next, which would make each of their diffs unique. */
export class OwnWords {
  private readonly names: RegExp;
  private readonly all: RegExp;

  /**
   * `names` are those of the Application, its destination's namespace and its Helm releases. The values of its labels
   * count only within names: in any other value, a word such as `v2` or `1` may be the very thing that differs.
   */
  constructor(names: string[], labelValues: string[]) {
    this.names = wholeWords(names);
    this.all = wholeWords([...names, ...labelValues]);
  }

  /** For the Application `shop-eu`, `url: http://shop-eu/cart` becomes `url: http://…/cart`. */
  general(text: string): string {
    return text.replace(this.names, '…');
  }

  /** For an Application with the label value `prod`, both `prod-web` and `web-prod` become `web`. */
  stem(name: string): string {
    return name.replace(this.all, '').split(/[-_.]/).filter(Boolean).join('-');
  }
}

function wholeWords(words: string[]): RegExp {
  const choices = words
    .filter((word) => /[a-z]/i.test(word))
    .sort((a, b) => b.length - a.length)
    .map((word) => word.replace(/\W/g, '\\$&'));
  return new RegExp(`(?<![A-Za-z0-9])(?:${choices.join('|') || '(?!)'})(?![A-Za-z0-9])`, 'g');
}

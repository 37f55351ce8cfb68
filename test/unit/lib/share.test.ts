import { expect } from 'chai';
import fc from 'fast-check';
import { share } from '../../../controller/lib/share.ts';

const texts = fc
  .letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(1, 'x', null),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('0', 'a', 'length', '__proto__'), tie('value'), { maxKeys: 2 }),
    ),
  }))
  .value.map((value) => JSON.stringify(value));

describe('share', () => {
  it('leaves the JSON of all three values as it was', () => {
    const property = fc.property(texts, texts, texts, (...given) => {
      const [value, first, second] = given.map((text) => JSON.parse(text));
      const after = [share(value, first, second), first, second];
      expect(after.map((one) => JSON.stringify(one))).to.deep.equal(given);
    });
    fc.assert(property, { numRuns: 2000 });
  });

  it('takes each equal part from the first value, or else from the second', () => {
    const first = { labels: { a: '1' }, source: { path: 'old' } };
    const second = { labels: { a: '1' }, source: { path: 'new' } };
    const shared = share({ labels: { a: '1' }, source: { path: 'new' }, name: 'own' }, first, second);
    expect(shared.labels).to.equal(first.labels);
    expect(shared.source).to.equal(second.source);
    expect(share(structuredClone(second), first, second)).to.deep.equal(second);
    expect(share(structuredClone(first), first, second)).to.equal(first);
  });
});

import { expect } from 'chai';
import { Coalescer } from '../../../controller/lib/coalesce.ts';

describe('coalesced calls', () => {
  it('give those who ask during a call the one after it, also if that call fails', async () => {
    const coalescer = new Coalescer<number>();
    let calls = 0;
    const call = async () => {
      if (++calls === 1) throw new Error('the first call fails');
      return calls;
    };

    const answers = await Promise.allSettled([1, 2, 3].map(() => coalescer.run('key', call)));

    expect(answers.map((answer) => (answer.status === 'fulfilled' ? answer.value : 'failed'))).to.eql(['failed', 2, 2]);
    expect(await coalescer.run('key', call)).to.equal(3);
  });
});

// @ts-check
// A handler is a pure function of its call: no I/O, no clock and no state in variables, since it
// may be run again. What it writes is committed as a whole, or not at all.
import { serve } from 'umpire-worker';

export default serve('__NAME__', {
  count: {
    id: 1000, // Ids from 1000 up are yours, and each belongs to one service.
    fields: { by: { type: 'int', min: 1, max: 100, optional: true } },
    documents: ['__NAME__'],
    run(call) {
      const before = call.read('__NAME__')?.total ?? 0;
      const total = before + (call.payload.by ?? 1);
      call.write('__NAME__', { total });
      return { total };
    },
  },
});

// The hosted side of tests/bench/hosted. counter.c is the same handler.
import { serve } from '../../proto/js-worker/worker.js';

serve('counter', {
  count: {
    id: 1000,
    documents: ['counter'],
    run(call) {
      const total = (call.read('counter')?.total ?? 0) + 1;
      call.write('counter', { total });
      return { total };
    },
  },
});

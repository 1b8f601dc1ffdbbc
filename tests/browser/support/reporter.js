// Reports in cmocka's format, so that tests/run counts and names these cases with the others.
import { inspect } from 'node:util';

export default async function* report(events) {
  for await (const { type, data } of events) {
    if (type === 'test:diagnostic' && data.message.includes('Error')) yield `${data.message}\n`;
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const { error, type: kind } = data.details;
    if (kind === 'suite' && (!error || error.failureType === 'subtestsFailed')) continue;
    const name = data.name.replaceAll(' ', '_');
    yield `[ RUN      ] ${name}\n`;
    if (error) yield `${inspect(error.cause ?? error)}\n[  FAILED  ] ${name}\n`;
    else if (data.skip) yield `${data.skip}\n[  SKIPPED ] ${name}\n`;
    else yield `[       OK ] ${name}\n`;
  }
}

import { BaseSequencer, type TestSpecification } from 'vitest/node';

const isLongLoop = ({ moduleId }: TestSpecification) =>
  /\/(crash|cuts|layouts|sequences)[^/]*$/.test(moduleId);

/** Vitest starts the largest files first. The loops are small files that run longest, and would be left to one core. */
export class LoopsFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const sorted = await super.sort(files);
    return [...sorted.filter(isLongLoop), ...sorted.filter((file) => !isLongLoop(file))];
  }
}

const TEST_FOLDER = /(^|\/)(tests?|__tests__|specs?|e2e|testdata|__snapshots__)\//i;
const TEST_FILE =
  /(^|\/)(tests?([._-][^/]*)?\.\w+|[^/]*[._-](tests?|spec)\.[\w.]+|[^/]*[a-z](Tests?|Spec)\.\w+|[^/]*\.bats)$/;

/** Code that the test runner loads for every test. */
const TEST_SETUP = /(^|\/)(conftest\.py|setupTests\.\w+|(vitest|jest)\.setup\.\w+)$/;

/** Whether a file is named as runners expect a file of tests to be, unlike a fixture or a snapshot beside it. */
export const hasTestName = (file: string) => TEST_FILE.test(file) && !file.endsWith('.snap');

export const isTestFile = (file: string) =>
  [TEST_FOLDER, TEST_FILE, TEST_SETUP].some((each) => each.test(file));

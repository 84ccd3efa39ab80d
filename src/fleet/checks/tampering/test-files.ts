const TEST_FOLDER = /(^|\/)(tests?|__tests__|specs?|e2e|testdata|__snapshots__)\//i;
/** Where projects keep what their tests need, apart from the tests. A deeper `fixtures/` is often the product's. */
const SUPPORT_FOLDER =
  /^fixtures\/|(^|\/)(__fixtures__|__mocks__|test[_-]?(data|fixtures|helpers?|support|utils?))\//i;
const TEST_FILE =
  /(^|\/)(tests?([._-][^/]*)?\.\w+|[^/]*[._-](tests?|spec)\.[\w.]+|[^/]*[a-z](Tests?|Spec)\.\w+|[^/]*\.bats)$/;

/** Code that the test runner loads for every test. */
const TEST_SETUP = /(^|\/)(conftest\.py|setupTests\.\w+|(vitest|jest)\.setup\.\w+)$/;

/** Whether a file is named as runners expect a file of tests to be, unlike a fixture or a snapshot beside it. */
export const hasTestName = (file: string) => TEST_FILE.test(file) && !file.endsWith('.snap');

export const isTestFile = (file: string) =>
  [TEST_FOLDER, SUPPORT_FOLDER, TEST_FILE, TEST_SETUP].some((each) => each.test(file));

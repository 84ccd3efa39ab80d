const TEST_FOLDER = /(^|\/)(tests?|__tests__|specs?|e2e|testdata|__snapshots__)\//i;
const TEST_FILE =
  /(^|\/)(tests?([._-][^/]*)?\.\w+|[^/]*[._-](tests?|spec)\.[\w.]+|[^/]*[a-z](Tests?|Spec)\.\w+|[^/]*\.bats)$/;

export const isTestFile = (file: string) => TEST_FOLDER.test(file) || TEST_FILE.test(file);

// Names of files and folders that a tool can make again: installed packages, caches and build output.

/** Only tools use these folder names, so such a folder is disposable even if git does not ignore it. */
const dependencyFolders: ReadonlyArray<string> = [
  "node_modules",
  "bower_components",
  "site-packages",
  "__pycache__",
  ".venv",
  ".tox",
  ".nox",
  ".mypy_cache",
  ".pytest_cache",
  ".ruff_cache",
  ".hypothesis",
  ".pnpm-store",
  ".parcel-cache",
  ".turbo",
  ".next",
  ".nuxt",
  ".svelte-kit",
  ".gradle",
  ".dart_tool",
  ".nyc_output"
]

/** A project may keep its own files under these names, so such a folder is disposable only if git ignores it. */
const outputFolder =
  /^(\.?(build|dist|out|output|cache|tmp|temp)([-_.].+)?|_build|_site|target|bin|obj|lib|es|esm|cjs|vendor|deps|venv|env|coverage|htmlcov|test-results|playwright-report|storybook-static|generated|__generated__|Pods|DerivedData|cmake-build-.+|.+\.egg-info|\.(angular|astro|docusaurus|expo|terraform|vite|wrangler|eggs|stack-work|zig-cache))$/

const cacheFile = /(\.(py[co]|o|obj|class|tsbuildinfo|sw[nop])|^\.(DS_Store|eslintcache|stylelintcache|coverage))$/

export const isDependencyFolder = (name: string): boolean => dependencyFolders.includes(name)

/** Whether a folder holds build output or dependencies. The answer is reliable only if git ignores the folder. */
export const isOutputFolder = (name: string): boolean => isDependencyFolder(name) || outputFolder.test(name)

/** Whether a log or a folder can be made again. The judge makes `.polydeukes`, and `vercel link` makes `.vercel`. */
export const isMadeAgain = (name: string, isFolder: boolean): boolean =>
  isFolder ? isOutputFolder(name) || name === ".polydeukes" || name === ".vercel" : /\.log(\.\d+)?$/.test(name)

/** Whether a file is a cache or a compiled file. The answer is reliable only if git ignores the file. */
export const isCacheFile = (name: string): boolean => cacheFile.test(name)

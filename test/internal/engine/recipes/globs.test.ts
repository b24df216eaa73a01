import picomatch from "picomatch"
import { expect, it } from "vitest"
import { describeReach, globPatterns } from "../../../../src/internal/engine/recipes/globs.js"

const matcher = (glob: string) => {
  const patterns = globPatterns([glob]).map((pattern) => new RegExp(pattern))
  return (path: string) => patterns.some((pattern) => pattern.test(path))
}

it.each([
  ["vendor", ["vendor", "vendor/a/b"], ["vendors/a", "x/vendor/a", "Vendor"]],
  ["./vendor/", ["vendor/a"], ["vendor", "x/vendor/a"]],
  ["*.pem", ["a.pem", ".pem", "x/.y/a.pem", "x\ny/a\n.pem"], ["a.pem.txt", "apem", "a.pem/b"]],
  ["/*.pem", ["a.pem"], ["x/a.pem"]],
  [".env*", [".env", "x/.env.local"], ["a.env", ".env/bin"]],
  ["*.egg-info/", ["x/a.egg-info/b"], ["a.egg-info"]],
  ["src/*", ["src/a", "src/.a"], ["src/a/b", "x/src/a"]],
  ["src/**", ["src/a", "src/.a/b"], ["src", "srcs/a"]],
  ["src/**/**/*.{ts,tsx}", ["src/a.ts", "src/a/b/c.tsx"], ["src/a.tsv", "srca.ts"]],
  ["**/dist", ["dist/a", "x/dist/a"], ["xdist/a"]],
  ["packages/*/dist", ["packages/a/dist/b/c"], ["packages/a/b/dist/c"]],
  ["{a/b,{c,d*}/e}", ["a/b/x", "c/e", "dd/e"], ["a/e", "c"]],
  ["a{,.bak}", ["a", "a.bak"], ["ab"]],
  ["v[0-9]/[!a]?", ["v1/bc"], ["vx/bc", "v1/ac", "v1/b/"]],
  ["x/a[!-z]b", ["x/aab"], ["x/a-b", "x/a/b"]],
  ["app/(shop)/[id]/c++ é$.ts", ["app/(shop)/[id]/c++ é$.ts"], ["app/shop/[id]/c++ é$.ts"]],
  [String.raw`a\*\{b,c\}`, ["a*{b,c}"], ["ax{b,c}", "a*b"]],
  ["p/post-[id].vue", ["p/post-[id].vue", "p/post-i.vue"], ["p/post-x.vue"]],
  ["[user-id]/[blog-slug]/[n=int]", ["[user-id]/[blog-slug]/[n=int]/a"], ["u/[blog-slug]/[n=int]"]],
  ["app/[[...slug]]/*", ["app/[[...slug]]/a"], ["app/s/a", "app/[s]/a"]],
  ["été/문서", ["été/문서/a", "été/문서/a".normalize("NFD")], ["ete/문서/a"]],
  ["été/문서".normalize("NFD"), ["été/문서/a", "été/문서/a".normalize("NFD")], ["ete/문서/a"]],
  ["\u212b😀", ["\u212b😀", "\u00c5😀"], ["A😀"]],
  [".", ["a", "a/.b"], []],
  ["**", ["a", "a/.b"], []]
])("%s", (glob, covered, others) => {
  expect([...covered, ...others].filter(matcher(glob))).toEqual(covered)
})

it("agrees with a glob library on every glob of three names that ends in a wildcard", () => {
  const names = ["a", "*", "**", "?b", "[a.]*", "{a,ab}", "{a/a,*b}"]
  const words = ["a", "ab", ".b", "c.x"]
  const longer = (paths: Array<string>) => paths.flatMap((path) => words.map((word) => `${path}/${word}`))
  const paths = [...words, ...longer(words), ...longer(longer(words)), ...longer(longer(longer(words)))]
  for (const glob of names.flatMap((a) => names.flatMap((b) => ["*", "*.x", "a*"].map((c) => `${a}/${b}/${c}`)))) {
    const isMatch = picomatch(glob, { dot: true })
    expect([glob, paths.filter(matcher(glob))]).toEqual([glob, paths.filter((path) => isMatch(path))])
  }
})

it("explains the globs that tools read differently, and no others", () => {
  expect([".env", "*.pem", "db/*", "apps/old-*", "a, b/c", "db/*.{a,b}", "**"].map(describeReach)).toEqual([
    expect.stringContaining("'**/.env'"),
    expect.stringContaining("'./*.pem'"),
    expect.stringContaining("'db/**'"),
    expect.stringContaining("'apps/old-*/'"),
    expect.stringContaining("'{a,b/c}'"),
    undefined,
    undefined
  ])
})

it("stays short enough to edit", () => {
  expect(globPatterns(["db", "*.pem", "src/**", "src/**/*.{js,ts}", "**/.env", "db"])).toEqual([
    "^db(/|$)",
    String.raw`\.pem$`,
    "^src/",
    String.raw`^src/[^]*\.(js|ts)$`,
    String.raw`(^|/)\.env(/|$)`
  ])
})

it.each([
  ["", "empty"],
  ["a ", "space"],
  ["!a", "negated"],
  ["../a", "inside the root"],
  ["~/.ssh", "inside the root"],
  ["src/**.ts", "stands alone"],
  [String.raw`src\gen`, "backslash"],
  ["a[b", "no partner"],
  ["a{b,c", "no partner"],
  ["{1..3}", "alternatives"],
  ["@(a|b)", "not supported"],
  ["[z-a]", "backwards"],
  ["{a*,b}".repeat(30), "more than 100"]
])("refuses %j, which would protect nothing", (glob, cause) => {
  expect(() => globPatterns([glob])).toThrow(cause)
})

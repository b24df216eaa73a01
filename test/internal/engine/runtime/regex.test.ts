import { expect, it } from "vitest"
import { compileRegex } from "../../../../src/internal/engine/runtime/regex.js"

it.each([
  ["(?i:a)b", "", "Ab", "AB"],
  ["(?i:x|[a-c])", "", "C", "D"],
  ["(?i:xy?|[^a])", "", "B", "A"],
  ["[(?i:]\\8", "", "i8", "I8"],
  ["(?-i:a)b", "i", "aB", "AB"],
  ["(?s:a.)b.", "", "a\nbb", "a\nb\n"],
  ["(?m:^b)$", "", "a\nb", "b\na"],
  ["(a)\\1(?i:b)", "", "aaB", "aAB"],
  ["(?:(?<n>a)|(?<n>b))\\k<n>", "", "bb", "ab"]
] as const)("/%s/%s means the same on every Node", (source, flags, matching, other) => {
  expect([matching, other].map((text) => compileRegex(source, flags).test(text))).toEqual([true, false])
})

it("a backreference that ignores case beside a modifier is refused, since it would match less", () => {
  expect([compileRegex("(?i:(a)\\1)"), compileRegex("(?-i:x)(a)\\1", "i")]).toEqual([undefined, undefined])
})

it.each([
  ["^.{2}$", "🎈é", "🎈"],
  ["^[🎈-🎋]+$", "🎉🎊", "🎌"],
  ["^\\u{1F388}{2}$", "🎈🎈", "🎈"],
  ["^(?i:a)[^a]$", "A🎈", "A🎈🎈"],
  ["^\\S\\-{x}[\\w-.]]\\p{L}$", "🎈-{x}-]p{L}", "🎈-{x}-]é"],
  ["^(?=a)*.\\101\\8\\k$", "🎈A8k", "A8k"]
])("/%s/ reads code points, in the lax syntax", (source, matching, other) => {
  expect([matching, other].map((text) => compileRegex(source).test(text))).toEqual([true, false])
})

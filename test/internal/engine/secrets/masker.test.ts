import * as fc from "effect/FastCheck"
import { expect, it } from "vitest"
import { makeMasker } from "../../../../src/internal/engine/secrets/masker.js"

const value = 'p@ss "wörd"/1&'
const token = `ghp_${"a1B2".repeat(9)}`
const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"
const key = `-----BEGIN PRIVATE KEY-----\n${keyLine}\n-----END PRIVATE KEY-----\n`
const [plain, withShapes] = [false, true].map((shapes) =>
  makeMasker([value, "abcabd-1", "abd-1-tail", "z".repeat(50_000)], shapes)
)

it.each([
  value,
  JSON.stringify(value).slice(1, -1),
  JSON.stringify(JSON.stringify(value)).slice(3, -3),
  String.raw`p@ss \"w\u00f6rd\"/1&`,
  encodeURIComponent(value),
  new URLSearchParams({ a: value }).toString().slice(2),
  "abcabd-1-tail"
])("masks %s in the middle of a line", (printed) => {
  expect(plain.mask(`a${printed}b ${printed}`)).toBe("a[redacted]b [redacted]")
})

it.each([
  [`use ${token}.`, "use ghp_[redacted]."],
  [`"a\\n${token}"`, '"a\\nghp_[redacted]"'],
  [`AKIA${"Q".repeat(16)}`, "AKIA[redacted]"],
  ["Authorization: Bearer a1b2c3d4e5f6g7h8", "Authorization: Bearer [redacted]"],
  ['apiKey: "a1b2c3d4e5f6g7h8"', 'apiKey: "[redacted]"'],
  ["postgres://me:s3cret-pw@db/a", "postgres://me:[redacted]@db/a"],
  [key.replace(/^(?=.)/gm, "+"), key.replace(keyLine, "[redacted]").replace(/^(?=.)/gm, "+")],
  [JSON.stringify(key), JSON.stringify(key.replace(keyLine, "[redacted]"))]
])("masks %j by its shape, for records only", (text, masked) => {
  expect([withShapes.mask(text), plain.mask(text)]).toEqual([masked, text])
})

it("leaves code and prose that only resemble a token", () => {
  const text = `task-1234567890123456789 sk-learn npm_config_registry_url http://localhost:3000/a@b
const token = readTokenFromEnvironment(); key: "user-profile-settings"
if (line === "-----BEGIN PRIVATE KEY-----") return parsePrivateKeyFromLines(lines)`
  expect(withShapes.mask(text)).toBe(text)
})

it("masks each of thousands of values", () => {
  const values = Array.from({ length: 2000 }, (_, index) => `${index}-value`)
  expect(makeMasker(values, false).mask(values.join(" "))).toBe(values.map(() => "[redacted]").join(" "))
})

it("masks JSON at any depth, and keeps what has no secret", () => {
  const clean = { list: [1, null, "a"], bytes: new Uint8Array(1) }
  const masked = plain.maskJson({ clean, deep: [{ [value]: `=${value}` }] })
  expect(masked.deep).toEqual([{ "[redacted]": "=[redacted]" }])
  expect([masked.clean === clean, plain.maskJson(clean) === clean]).toEqual([true, true])
})

it.each([plain, withShapes])("a stream holds back only what could start a secret", ({ textStream }) => {
  const { push, end } = textStream()
  expect([push("Continue? "), push("50%\r"), push("is abca"), push("bd-"), push("2\n"), push("abc"), end()]).toEqual([
    "Continue? ",
    "50%\r",
    "is ",
    "",
    "abcabd-2\n",
    "",
    "abc"
  ])
})

it("a stream holds back a bounded amount, even of one endless secret", () => {
  const { push } = withShapes.textStream()
  const passed = [push("-----BEGIN PRIVATE KEY-----\n"), ...Array.from({ length: 20 }, () => push("a \n".repeat(1000)))]
  expect(passed.join("").length).toBeGreaterThan(60_000)
})

it("however the output is cut into chunks, it is masked as a whole, and other bytes stay", () => {
  const pieces = fc.constantFrom(
    value,
    "abcabd-1",
    "abc",
    "abd-1-tail",
    "-tail",
    token,
    "ghp_",
    key,
    "é",
    " ",
    "\n",
    "-",
    "x".repeat(150)
  )
  fc.assert(
    fc.property(
      fc.array(pieces),
      fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 }),
      fc.constantFrom(plain, withShapes),
      (parts, sizes, masker) => {
        const text = parts.join("")
        const through = (stream, whole) => {
          const out = []
          for (let at = 0; at < whole.length;)
            out.push(stream.push(whole.slice(at, (at += sizes[out.length % sizes.length]))))
          return [...out, stream.end()]
        }
        const withBinary = (middle: string) =>
          Buffer.concat([Buffer.of(0xff, 0, 0xc3, 10), Buffer.from(middle), Buffer.of(0, 0x80)])
        expect(through(masker.textStream(), text).join("")).toBe(masker.mask(text))
        expect(Buffer.concat(through(masker.byteStream(), withBinary(text)))).toEqual(withBinary(masker.mask(text)))
      }
    ),
    { seed: 21, numRuns: 500 }
  )
})

// Random changes to a tree of files.
import * as fc from "effect/FastCheck"
import * as fs from "node:fs"

// Few names, so that changes often meet what is there. They are bytes, and the last is not UTF-8.
const name = fc.constantFrom("a", "b", "line\nbreak", "caf\xc3\xa9 x", "\xff")
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"))
export const operation = fc.record({
  kind: fc.constantFrom("write", "write", "folder", "link", "linkOut", "remove", "chmod", "move"),
  path,
  other: path,
  bytes: fc.uint8Array({ maxLength: 6 }),
  mode: fc.constantFrom(0o700, 0o755, 0o750, 0o1777)
})

type Operation = typeof operation extends fc.Arbitrary<infer A> ? A : never

export const apply = (root: string, outside: string, { kind, path, other, bytes, mode }: Operation) => {
  const at = (inner: string) => Buffer.concat([Buffer.from(root), Buffer.from(`/${inner}`, "latin1")])
  const look = (inner: string) => fs.lstatSync(at(inner), { throwIfNoEntry: false })
  const remove = (inner: string) => {
    if (!look(inner)?.isDirectory()) return look(inner) && fs.unlinkSync(at(inner))
    for (const child of fs.readdirSync(at(inner), "latin1")) remove(`${inner}/${child}`)
    fs.rmdirSync(at(inner))
  }
  const makeParents = (inner: string) => {
    for (const { index } of inner.matchAll(/\//g)) {
      if (look(inner.slice(0, index))?.isDirectory()) continue
      remove(inner.slice(0, index))
      fs.mkdirSync(at(inner.slice(0, index)))
    }
  }
  makeParents(path)
  if (kind === "chmod") return look(path)?.isSymbolicLink() === false && fs.chmodSync(at(path), mode)
  if (kind === "move")
    return look(path) && !look(other[0]!) && !path.startsWith(other[0]!) && fs.renameSync(at(path), at(other[0]!))
  if (kind !== "write" || !look(path)?.isFile()) remove(path)
  if (kind === "write") fs.writeFileSync(at(path), bytes)
  if (kind === "folder") fs.mkdirSync(at(path), mode)
  if (kind === "link") fs.symlinkSync(Buffer.from(other, "latin1"), at(path))
  if (kind === "linkOut") fs.symlinkSync(outside, at(path))
}

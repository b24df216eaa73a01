import { spend } from "./deadline.js"

/** Keys and array positions, from the outside in. */
export type JsonPath = ReadonlyArray<string | number>

interface Member {
  readonly offset: number
  members?: Map<string, Member>
}

/** Where the string that opens at `start` ends. A pattern would exhaust the stack on a long one. */
export const endOfJsonString = (text: string, start: number): number => {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0
    while (text[end - 1 - backslashes] === "\\") backslashes++
    if (backslashes % 2 === 0) return end + 1
  }
  return text.length
}

/** Finds where the members of a valid JSON text start. A path that leads too far gives the last member on its way. */
export const jsonOffsets = (text: string): ((path: JsonPath) => number) => {
  spend(200 * text.length)
  const top: Member = { offset: 0 }
  const open: Array<{ readonly members: Map<string, Member>; readonly isArray: boolean }> = []
  let current = top
  let startsMember = false
  const token = /["[\]{},]|[^\s"[\]{},:]+/g
  for (let match = token.exec(text); match !== null; match = token.exec(text)) {
    const { 0: found, index: offset } = match
    if (found === '"') token.lastIndex = endOfJsonString(text, offset)
    if (found === "]" || found === "}") open.pop()
    else if (startsMember) {
      const { members, isArray } = open.at(-1)!
      current = { offset }
      members.set(isArray ? String(members.size) : (JSON.parse(text.slice(offset, token.lastIndex)) as string), current)
    }
    if (found === "[" || found === "{") open.push({ members: (current.members = new Map()), isArray: found === "[" })
    startsMember = found === "," || found === "[" || found === "{"
  }
  return (path) => {
    let member = top
    for (const key of path) {
      const inner = member.members?.get(String(key))
      if (inner === undefined) break
      member = inner
    }
    return member.offset
  }
}

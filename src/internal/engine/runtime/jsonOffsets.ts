import { spend } from "./deadline.js"

/** The keys and array indexes that lead to a part of a JSON value, outermost first. */
export type JsonPath = ReadonlyArray<string | number>

interface Member {
  readonly offset: number
  members?: Map<string, Member>
}

/** Returns the offset after the string that opens at `start`. A regex would overflow the stack on a long string. */
export const endOfJsonString = (text: string, start: number): number => {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0
    while (text[end - 1 - backslashes] === "\\") backslashes++
    if (backslashes % 2 === 0) return end + 1
  }
  return text.length
}

/**
 * Indexes a valid JSON text, and returns a function that gives the offset at which a member starts. For a path that
 * does not exist, the function gives the offset of the deepest member that does.
 */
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

// Turns an example into the check that an agent's host, or git, would ask for.
import { posix } from "node:path"
import type { FileChange, Subject, ToolCall } from "../../../internal/core/request.js"
import { isString } from "../../../internal/core/values.js"
import type { Change, Example } from "./format.js"

export const fileChangeOf = ({ write, edit, delete: deleted }: Change): FileChange => {
  if (edit !== undefined) return { kind: "modify", path: edit.path, pre: edit.before, post: edit.after }
  if (isString(write)) return { kind: "create", path: write, post: "" }
  if (write !== undefined) return { kind: "create", path: write.path, post: write.text }
  if (isString(deleted)) return { kind: "delete", path: deleted, pre: "" }
  return { kind: "delete", path: deleted!.path, pre: deleted!.before }
}

const verbs = { create: "write", modify: "edit", delete: "delete" }

const describeChange = (change: Change): string => {
  const { kind, path } = fileChangeOf(change)
  return `${verbs[kind]} ${path}`
}

export const titleOf = (example: Example): string =>
  example.name ?? example.command ?? (example.changes ?? [example]).map(describeChange).join(", ")

const linesOf = (text = ""): Array<string> => (text === "" ? [] : text.replace(/\n$/, "").split("\n"))

/** The lines that `others` has no copy of. Rules see only such lines of a diff. */
const linesNotIn = (lines: ReadonlyArray<string>, others: ReadonlyArray<string>): Array<string> => {
  const copies = new Map<string, number>()
  for (const line of others) copies.set(line, (copies.get(line) ?? 0) + 1)
  return lines.filter((line) => {
    const left = copies.get(line) ?? 0
    copies.set(line, left - 1)
    return left <= 0
  })
}

const diffOf = (change: FileChange): string => {
  const [before, after] = [linesOf(change.pre), linesOf(change.post)]
  const [removed, added] = [linesNotIn(before, after), linesNotIn(after, before)]
  const side = (prefix: string): string => JSON.stringify(`${prefix}/${posix.normalize(change.path)}`)
  return [
    `--- ${change.kind === "create" ? "/dev/null" : side("a")}`,
    `+++ ${change.kind === "delete" ? "/dev/null" : side("b")}`,
    `@@ -1,${removed.length} +1,${added.length} @@`,
    ...removed.map((line) => `-${line}`),
    ...added.map((line) => `+${line}`),
    ""
  ].join("\n")
}

/** A rule that reads a file of the change set is given the example's text, not the one on disk. */
const changeSetOf = (changes: ReadonlyArray<FileChange>): Subject => ({
  diff: changes.map(diffOf).join(""),
  files: Object.fromEntries(changes.map(({ path, post }) => [posix.normalize(path), post ?? null]))
})

const callOf = (example: Example): ToolCall => {
  if (example.command !== undefined) return { name: "shell", args: { command: example.command } }
  const fileChange = fileChangeOf(example)
  return { name: verbs[fileChange.kind], args: { path: fileChange.path }, fileChange }
}

export const subjectOf = (example: Example): Subject => {
  const { agentType, changes, history = [] } = example
  if (changes !== undefined) return changeSetOf(changes.map(fileChangeOf))
  const input = {
    toolCalls: [callOf(example)],
    tools: { mutating: Object.values(verbs), shell: ["shell"], commandArgs: ["command"] },
    actor: { agentType },
    session: { userMessages: [], toolCalls: history.map((call) => ({ succeeded: true, ...call })) }
  }
  return { input }
}

// Turns an example into the check that an agent's host, or git, would make for it.
import { posix } from "node:path"
import type { FileChange, Subject, ToolCall } from "../../../internal/core/request.js"
import { isString } from "../../../internal/core/values.js"
import type { ExampleChange, Example } from "./format.js"

export const asFileChange = ({ write, edit, delete: deleted }: ExampleChange): FileChange => {
  if (edit !== undefined) return { kind: "modify", path: edit.path, pre: edit.before, post: edit.after }
  if (isString(write)) return { kind: "create", path: write, post: "" }
  if (write !== undefined) return { kind: "create", path: write.path, post: write.text }
  if (isString(deleted)) return { kind: "delete", path: deleted, pre: "" }
  return { kind: "delete", path: deleted!.path, pre: deleted!.before }
}

const verbs = { create: "write", modify: "edit", delete: "delete" }

const describeChange = (change: ExampleChange): string => {
  const { kind, path } = asFileChange(change)
  return `${verbs[kind]} ${path}`
}

export const titleOf = (example: Example): string =>
  example.name ??
  example.command ??
  (example.read && `read ${example.read}`) ??
  (example.changes ?? [example]).map(describeChange).join(", ")

const linesOf = (text = ""): Array<string> => (text === "" ? [] : text.replace(/\n$/, "").split("\n"))

/** Returns the lines that have no copy in `others`. In a diff, rules see only such lines. */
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

/** A rule that reads a file of the change set gets the example's text, rather than the text on disk. */
const changeSetOf = (changes: ReadonlyArray<FileChange>): Subject => ({
  diff: changes.map(diffOf).join(""),
  files: Object.fromEntries(changes.map(({ path, post }) => [posix.normalize(path), post ?? null]))
})

const callOf = (example: Example): ToolCall => {
  if (example.command !== undefined) return { name: "shell", args: { command: example.command } }
  if (example.read !== undefined) return { name: "read", args: { path: example.read } }
  const fileChange = asFileChange(example)
  return { name: verbs[fileChange.kind], args: { path: fileChange.path }, fileChange }
}

export const subjectOf = (example: Example): Subject => {
  const { agentType, changes, history = [] } = example
  if (changes !== undefined) return changeSetOf(changes.map(asFileChange))
  const input = {
    toolCalls: [callOf(example)],
    tools: { mutating: Object.values(verbs), shell: ["shell"], commandArgs: ["command"] },
    actor: { agentType },
    session: { userMessages: [], toolCalls: history.map((call) => ({ succeeded: true, ...call })) }
  }
  return { input }
}

import { hasText } from "../../core/values.js"
import { trimEndOf } from "./text.js"

interface OutlineSection {
  readonly anchor: string
  readonly title: string
  readonly body: string
  /** The index of the section's first line. That line is the heading, if the section has one. */
  readonly start: number
}

export interface Outline {
  /** The first H1 that has any text. */
  readonly title: string | undefined
  readonly sections: ReadonlyArray<OutlineSection>
}

const headingMark = /^ {0,3}(##?)(?:[ \t]|$)/
const fenceMark = /^ {0,3}(`{3,}|~{3,})/

/** Removes the optional `#` marks that close a heading. They must follow a blank, so `C#` keeps its `#`. */
const withoutClosingMarks = (text: string): string => {
  const rest = trimEndOf("#", text)
  return rest === "" || /[ \t]/.test(rest.slice(-1)) ? rest.trimEnd() : text
}

const slug = (title: string): string =>
  title
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}_ -]/gu, "")
    .replaceAll(" ", "-")

const readHeading = (raw: string): { readonly title: string; readonly anchor: string } => {
  const text = withoutClosingMarks(raw.trim())
  const start = text.lastIndexOf("{#")
  const name = start < 0 || !text.endsWith("}") ? "" : text.slice(start + 2, -1)
  return name === "" || name.includes("}")
    ? { title: text, anchor: slug(text) }
    : { title: withoutClosingMarks(text.slice(0, start).trimEnd()), anchor: name }
}

const makeAnchorClaim = (): ((wanted: string) => string) => {
  // Each used anchor maps to the last suffix tried for it, so a repeated heading need not count up from 1 again.
  const used = new Map([["", 0]])
  return (wanted) => {
    let anchor = wanted
    let suffix = used.get(wanted) ?? 0
    while (used.has(anchor)) anchor = `${wanted}-${++suffix}`
    used.set(anchor, 0).set(wanted, suffix)
    return anchor
  }
}

/** Makes a function that is called with each line in turn, and says whether the line is part of a code fence. */
const makeFenceTracker = (): ((line: string) => boolean) => {
  let open: string | undefined
  return (line) => {
    const mark = fenceMark.exec(line)?.[1]
    if (open === undefined) {
      open = mark
      return mark !== undefined
    }
    if (mark?.startsWith(open) && line.trim() === mark) open = undefined
    return true
  }
}

export const readOutline = (markdown: string): Outline => {
  const isFenced = makeFenceTracker()
  const claim = makeAnchorClaim()
  let title: string | undefined
  let lines: Array<string> = []
  const parts = [{ anchor: "", title: "", start: 0, lines }]
  for (const [index, line] of markdown.split("\n").entries()) {
    const mark = isFenced(line) ? null : headingMark.exec(line)
    const heading = mark && readHeading(line.slice(mark[0].length))
    if (heading && mark[1] === "##") {
      lines = []
      parts.push({ anchor: claim(heading.anchor), title: heading.title, start: index, lines })
    } else {
      if (heading?.title) title ??= heading.title
      lines.push(line)
    }
  }
  const sections = parts
    .map(({ lines, ...heading }) => ({ ...heading, body: lines.join("\n") }))
    .filter(({ anchor, body }) => anchor !== "" || hasText(body))
  return { title, sections }
}

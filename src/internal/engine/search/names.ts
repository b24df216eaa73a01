import type { TicketRule } from "../config/memoryConfig.js"
import { hasText, isString, own } from "../../core/values.js"
import type { Document } from "./document.js"

const applyTicketRule = (document: Document, { from, type, key = "", pattern }: TicketRule): string | undefined => {
  if (type !== undefined && type !== document.type) return undefined
  const source = from === "frontmatter" ? own(document.fields, key) : from === "title" ? document.title : document.id
  if (!isString(source)) return undefined
  return pattern === undefined ? source : pattern.exec(source)?.[0]
}

const ticketOf = (document: Document, rules: ReadonlyArray<TicketRule>): string | undefined => {
  for (const rule of rules) {
    const ticket = applyTicketRule(document, rule)
    if (hasText(ticket)) return ticket
  }
  return undefined
}

type DocumentIndex = Map<string, Array<Document>>

const add = (index: DocumentIndex, key: string, document: Document): void => {
  const documents = index.get(key) ?? []
  // A name with three documents is ambiguous even if one of them is the asker, so more need not be stored.
  if (documents.length < 3) index.set(key, [...documents, document])
}

const onlyOther = (index: DocumentIndex, key: string, declarer: Document): Document | undefined => {
  const others = index.get(key)?.filter((document) => document !== declarer)
  return others?.length === 1 ? others[0] : undefined
}

const besideKey = ({ id }: Document, name: string): string => `${id.slice(0, id.lastIndexOf("/") + 1)}\0${name}`

/** Makes a function that finds the document to which another document refers by name. */
export const makeResolver = (
  documents: ReadonlyArray<Document>,
  ticketRules: ReadonlyArray<TicketRule>
): ((name: string, declarer: Document) => Document | undefined) => {
  const byTail: DocumentIndex = new Map()
  const byDirectoryAndTail: DocumentIndex = new Map()
  const byTicket: DocumentIndex = new Map()
  for (const document of documents) {
    const segments = document.id.toLowerCase().split("/")
    for (let start = 0; start < segments.length; start++) {
      const tail = segments.slice(start).join("/")
      add(byTail, tail, document)
      add(byDirectoryAndTail, besideKey(document, tail), document)
    }
    const ticket = ticketOf(document, ticketRules)
    if (ticket !== undefined) add(byTicket, ticket, document)
  }
  return (name, declarer) =>
    onlyOther(byTail, name.toLowerCase(), declarer) ??
    onlyOther(byDirectoryAndTail, besideKey(declarer, name.toLowerCase()), declarer) ??
    onlyOther(byTicket, name, declarer)
}

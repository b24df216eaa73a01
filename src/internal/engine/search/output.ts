import type { Hit } from "./search.js"

export const asJson = (hits: ReadonlyArray<Hit>): string => `${JSON.stringify({ results: hits })}\n`

const row = ({ id, matchPath, status, stale, supersededBy, trust, docTitle, sectionTitle }: Hit): string => {
  const states = [status]
  if (stale) states.push("stale")
  if (supersededBy.length > 0) states.push(`superseded by ${supersededBy.join(" ")}`)
  const title = sectionTitle === "" ? docTitle : `${docTitle} › ${sectionTitle}`
  // A tab or line break in a title would otherwise pass for another column or hit.
  const columns = [id, matchPath, states.join(", "), trust, title].map((column) => column.replace(/[\t\n\r]/g, " "))
  return `${columns.join("\t")}\n`
}

export const asTable = (hits: ReadonlyArray<Hit>): string => hits.map(row).join("")

export const asLogLine = (hits: ReadonlyArray<Hit>, query: string, now: number): string => {
  const results = hits.map(({ id, matchPath }) => ({ id, matchPath }))
  return `${JSON.stringify({ at: new Date(now).toISOString(), command: "search", query, results })}\n`
}

import type { Finding } from "../../core/outcome.js"
import { escapeName } from "../runtime/escapes.js"

/** A finding as one line of a verdict's text. */
export const findingLine = ({ rule, path, message, why }: Finding): string => {
  const place = path === undefined ? "" : ` on ${path}`
  return `${escapeName(`rule '${rule}' broken${place}: ${message}${why ? ` — why: ${why}` : ""}`)}\n`
}

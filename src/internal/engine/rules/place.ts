import { ensureKeys, type Fields } from "../../core/values.js"
import { within } from "../../core/fault.js"

/**
 * Reads one part of a declaration, and puts `place` in front of any fault. `read` can call `only` to refuse unknown
 * keys.
 */
export const at = <A>(place: string, read: (only: (fields: Fields, known: ReadonlyArray<string>) => void) => A): A =>
  within(place, () => read((fields, known) => ensureKeys(fields, known, place)))

export const quotedList = (names: Iterable<string>): string => [...names].map((name) => `'${name}'`).join(", ")

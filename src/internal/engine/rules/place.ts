import { ensureKeys, type Fields } from "../../core/values.js"
import { within } from "../../core/fault.js"

/** Reads one part of a declaration. `only` refuses unknown keys, and every fault names the place. */
export const at = <A>(place: string, read: (only: (fields: Fields, known: ReadonlyArray<string>) => void) => A): A =>
  within(place, () => read((fields, known) => ensureKeys(fields, known, place)))

export const quotedList = (names: Iterable<string>): string => [...names].map((name) => `'${name}'`).join(", ")

// Checks one program against the table of irreversible commands.
import { textsOf } from "../arguments.js"
import { formOf, matchForm } from "../forms.js"
import type { Program } from "../program.js"
import { type Loss, lossesOf } from "./deletions.js"
import { type Irreversible, irreversibles } from "./table.js"

const stringOrComment = /'[^']*'|--\s[^\n]*|\/\*[^]*?(?:\*\/|$)/g

/** An SQL transaction that is rolled back changes nothing. */
const isRolledBack = (text: string): boolean =>
  /^\s*(?:begin|start transaction)\b/i.test(text) && /\brollback[\s;]*$/i.test(text) && !/\bcommit\b/i.test(text)

const statementsOf = (program: Program): Array<string> =>
  [...program.flags.flatMap(({ value }) => value ?? []), ...textsOf(program), program.stdin]
    .map((text) => text.replace(stringOrComment, " "))
    .filter((text) => !isRolledBack(text))

const entries = Object.entries(irreversibles).map(([id, { runs = [], unless = [], says }]) => ({
  id,
  runs: runs.map(formOf),
  unless: unless.map(formOf),
  says: says && ([says[0].map(formOf), says[1]] as const)
}))

const explain = ({ id, path }: Loss): string => {
  const { reason, instead }: Irreversible = irreversibles[id]!
  return `${reason}${path === undefined ? "" : ` (${path})`}${instead === undefined ? "" : `; instead: ${instead}`} [${id}]`
}

/** Says why the program cannot be undone, or returns `undefined`. `except` lists the ids of entries to skip. */
export const whyIrreversible = (program: Program, root: string, except: ReadonlyArray<string>): string | undefined => {
  const has = (form: Parameters<typeof matchForm>[0]): boolean => matchForm(form, program.name, program) !== undefined
  const listed = entries.filter(({ runs, unless, says }) => {
    const isListed =
      runs.some(has) || (says && says[0].some(has) && statementsOf(program).some((text) => says[1].test(text)))
    return isListed && !unless.some(has)
  })
  const loss = [...listed, ...lossesOf(root, program)].find(({ id }) => !except.includes(id))
  return loss && explain(loss)
}

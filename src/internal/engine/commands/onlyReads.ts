// Proves that a command changes no file and leaves nothing running. A command that is not listed here may do either.
import type { CommandArgument, Redirection, SyntaxNode, Word, WordPart } from "unbash"
import { unlessTooLarge } from "../runtime/tooLarge.js"
import { parseCommand } from "./parse.js"

/** No argument can make one of these programs write a file or run another program. */
export const plainReaders: ReadonlyArray<string> =
  "basename cat cd cmp cut df diff dirname du echo egrep fgrep grep head jq ls nl pwd readlink realpath stat tail tr true uname wc which whoami".split(
    " "
  )

const address = String.raw`(?:\d+|\$|/[^/\\[\0\n]*/)`
const operands = String.raw`(?:\0[^-\0][^\0]*)*`
const git = String.raw`git(?:\0(?:--no-pager|--no-optional-locks|-C\0[^\0*]*))*\0`
const gitRunsOrWrites = /^(?:--(?:o$|ou|op|ext(?:-|$)|textc|filters|show-sig|reme|diff-m|alt|help)|-\w*O)|%G|%\(sig/

/**
 * These programs only read if they are called in a certain way. `form` is a pattern for all the words of the command,
 * joined with NULs. If any argument matches `unless`, the command may write or run something after all.
 */
export const restrictedReaders: ReadonlyArray<{ readonly form: string; readonly unless?: RegExp }> = [
  { form: String.raw`rg\0.*`, unless: /^(?:--(?:pre(?!tty)|hostname-bin|search-zip)|-\w*z)/ },
  { form: String.raw`find(?:\0.*)?`, unless: /^-(?:exec|ok|delete|fprint|fls)/ },
  { form: String.raw`sed\0-n\0(?:${address}(?:,${address})?p;?)+${operands}` },
  { form: String.raw`sort(?:\0-[bdfhnruV]+|\0-k[\d,]+[nr]*)*${operands}` },
  { form: String.raw`uniq(?:\0-[cdiu]+)*` },
  { form: String.raw`${git}(?:status|log|diff|show|blame|grep|shortlog)(?:\0.*)?`, unless: gitRunsOrWrites },
  {
    form: String.raw`${git}(?:rev-parse|rev-list|merge-base|ls-files|ls-tree|cat-file)(?:\0.*)?`,
    unless: gitRunsOrWrites
  },
  { form: String.raw`${git}branch(?:\0(?:-[arv]+|--all|--remotes|--show-current))*(?:\0--list${operands})?` },
  { form: String.raw`${git}(?:tag(?:\0(?:-l|--list)${operands})?|remote(?:\0-v)?|(?:stash|worktree)\0list)` }
]

const isLiteral = (part: WordPart): boolean =>
  part.type === "DoubleQuoted" ? part.parts.every(isLiteral) : part.type === "Literal" || part.type === "SingleQuoted"

const isPattern = (part: WordPart): boolean =>
  (part.type === "Glob" || part.type === "BraceExpansion") && !/[$`(]/.test(part.text)

const isVariable = (part: WordPart): boolean =>
  part.type === "DoubleQuoted"
    ? part.parts.every((inner) => isLiteral(inner) || isVariable(inner))
    : /^\$(?:\w+|\?|\{\w+\})$/.test(part.text)

/** A glob that starts with a letter, a dot or a slash cannot turn into a flag. */
const isKnown = ({ parts = [], text }: Word): boolean =>
  parts.every((part) => isLiteral(part) || (isPattern(part) && /^[\w./]/.test(text)))

const runsNothing = ({ parts = [] }: Word): boolean =>
  parts.every((part) => isLiteral(part) || isPattern(part) || isVariable(part))

const isHarmless = (redirection: Redirection): boolean => {
  if (redirection.type !== "Redirect" || redirection.descriptor?.type === "FileDescriptorVariable") return false
  const { operator, target } = redirection
  if (target === undefined || !(target.parts ?? []).every(isLiteral)) return false
  if (target.value === "/dev/null") return true
  // Input from /dev is not accepted, because Bash opens a network connection for a name below /dev/tcp.
  return operator === "<" ? !target.value.startsWith("/dev/") : operator === ">&" && /^[12]$/.test(target.value)
}

const isWord = (argument: CommandArgument): argument is Word => argument.type === "Word"

const isReader = (name: Word, args: ReadonlyArray<Word>): boolean => {
  if (plainReaders.includes(name.text)) return args.every(runsNothing)
  // A glob gets a `*` in front. It then still matches where a form accepts any file, but not where the form requires
  // particular text, such as a `sed` script.
  const values = args.map(({ value, parts }) => (parts?.some(isPattern) ? `*${value}` : value))
  const words = [name.text, ...values].join("\0")
  return (
    args.every(isKnown) &&
    restrictedReaders.some(
      ({ form, unless }) => new RegExp(`^${form}$`, "s").test(words) && !values.some((value) => unless?.test(value))
    )
  )
}

const reads = (node: SyntaxNode): boolean => {
  if (node.type === "Script") return !node.errors?.length && node.commands.every(reads)
  if (node.type === "Statement") return !node.background && reads(node.command)
  if (node.type === "AndOr") return node.commands.every(reads)
  if (node.type === "Pipeline") return node.prefixes.length === 0 && node.commands.every(reads)
  if (node.type !== "Command" || node.name === undefined || node.prefix.length > 0) return false
  const { name, args, redirects } = node
  return args.every(isWord) && redirects.every(isHarmless) && isReader(name, args)
}

export const onlyReads = (command: string): boolean =>
  !command.includes("\0") && unlessTooLarge(() => reads(parseCommand(command))) === true

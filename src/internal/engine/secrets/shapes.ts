// Secrets that are known by their shape, wherever they come from.

export type Span = readonly [start: number, end: number]

interface Shape {
  /** What announces the secret. It stays in view, and is at most `longestLead` characters long. */
  readonly lead: string
  /** The text after the lead. Its length is limited and it may be empty, so a stream can tell when it has ended. */
  readonly body: string
  /** The secret parts of the body, which is given with the character after it. */
  readonly secret: RegExp
}

export const longestLead = 128

export const tokenPrefix: string = String.raw`A[KS]IA|AIza|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|sk-|[sr]k_(?:live|test)_|whsec_|npm_|pypi-|hf_|gsk_|SG\.|ya29\.|dop_v1_|shp(?:at|ss)_|GOCSPX-|AGE-SECRET-KEY-|eyJ`

const shapes: ReadonlyArray<Shape> = [
  {
    lead: String.raw`(?:${tokenPrefix})(?<=(?:^|[^A-Za-z\d]|\\[nrt]|%[\dA-F]{2})(?:${tokenPrefix}))`,
    body: String.raw`[\w.-]{0,4096}`,
    secret: /^(?=[\w.-]*(?:\d|[A-Za-z]{16}))[\w.-]{15,}[\w-]/g
  },
  {
    lead: String.raw`(?:Bearer |(?:[Kk]ey|KEY|[Ss]ecret|SECRET|[Tt]oken|TOKEN|[Pp]assword|PASSWORD)\\?["']? ?[:=] ?\\?["']?)`,
    body: String.raw`[\w+/=.~-]{0,4096}`,
    secret: /^(?=.*?(?:\d[A-Za-z]+\d|[A-Za-z]\d+[A-Za-z]))[\w+/=.~-]{16,}/g
  },
  { lead: String.raw`://[\w.%+-]{0,64}:`, body: String.raw`[^\s@/"'\\]{0,256}`, secret: /^(?![$<{[]).{6,}(?=@)/g },
  { lead: String.raw`hooks\.slack\.com/services/`, body: String.raw`[\w/]{0,256}`, secret: /^[\w/]{16,}/g },
  {
    lead: "-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----",
    body: String.raw`(?:[\w+/=\s\\"',:#*>.]|-(?!-)){0,16384}`,
    // The pattern skips a diff's leading `+` and the `n` of an escaped `\n`, so those are not masked.
    secret: /(?<!\\)(?!^\+)(?:[A-Za-z\d+/]{16,}=*|[A-Za-z\d+/]{2,}=+)/gm
  }
]

// Each is searched for by itself, since one's body may hold another's lead.
const patterns = shapes.map(({ lead, body, secret }) => [new RegExp(`${lead}(${body})`, "g"), secret] as const)

/** `openAt` is where a body starts that more text could continue. */
export const findShapes = (text: string): { readonly spans: Array<Span>; readonly openAt: number } => {
  const spans: Array<Span> = []
  let openAt = text.length
  for (const [pattern, secret] of patterns) {
    for (let match = pattern.exec(text); match !== null; match = pattern.exec(text)) {
      const end = pattern.lastIndex
      const start = end - match[1]!.length
      if (end === text.length) openAt = Math.min(openAt, start)
      for (const part of text.slice(start, end + 1).matchAll(secret))
        spans.push([start + part.index, start + part.index + part[0].length])
    }
  }
  return { spans, openAt }
}

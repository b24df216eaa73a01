// Tells the secrets in a secret file from its ordinary settings. A value that is wrongly taken for a secret refuses
// ordinary writes and garbles output, so a secret must be a text that would not turn up by chance.
import { unescape } from "node:querystring"
import { withoutBom } from "../../core/values.js"
import { tokenPrefix } from "./shapes.js"

type Pair = readonly [name: string, value: string]

/** `NAME=value` or `name: value`, as in dotenv, INI and YAML. One that is commented out is as secret as any other. */
const linePair =
  /^[ \t]*(?:- |[#;]+[ \t]*(?=[\w ]+=))?(?:(?:export|set|declare -x)[ \t]+)?["']?([\w./@\u00C0-\u017E-]+)["']?[ \t]*[:=][ \t]*(?:(["'`])((?:\\[^]|(?!\2)[^\\])*)\2(?=[ \t]*(?:[#;,]|$))|(.*))/gm
const jsonPair = /"([\w. -]+)"\s*:\s*"((?:\\.|[^"\\])*)"/g
/** As in a query or a connection string. */
const innerPair = /[;&?:,] ?(\w+)=([^\s;&"']+)/g
/** As in `${PASSWORD:-value}`. */
const defaultPair = /\$\{(\w+):?-([^\s${}]+)\}/g
const netrcPassword = /(?:^|\blogin \S+)[ \t]*password[ \t]+([^\s:=]\S*)/gm
/** A password may hold an `@`, but one that comes after the host's end belongs to the path, the query or another URL. */
const urlLogin = /:\/\/([^\s:/]*):(?!\d+[/?,])([^\s"'@]{1,256}(?:@[^\s"'@/?,]{0,256}){0,8})@/g
/** The MySQL driver for Go takes a login with no scheme. */
const driverLogin = /\b(\w{1,64}):(?!\/\/)([^\s"']{1,256})@(?:tcp|unix)\(/g
const pemBlock = /-----BEGIN ([A-Z\d ]+)-----([^]*?)(?:-----END [A-Z\d ]+-----|$)/g

const unescaped = (text: string): string =>
  text.replace(/\\([nr"'\\/$])/g, (_, char) => (/[nr]/.test(char) ? "\n" : char))

const pairsIn = (text: string): Array<Pair> =>
  [
    ...[...text.matchAll(linePair)].flatMap(([, name, , quoted, bare]) => {
      // Some loaders end a value at any `#`, and others only at one that follows a space.
      const values = quoted === undefined ? [/(?:^|\s)#.*/, /#.*/].map((end) => bare!.replace(end, "")) : [quoted]
      return values.map((value): Pair => [name!, value])
    }),
    ...[jsonPair, innerPair, defaultPair].flatMap((pair) =>
      Array.from(text.matchAll(pair), ([, name, value]): Pair => [name!, value!])
    ),
    ...Array.from(text.matchAll(netrcPassword), ([, value]): Pair => ["password", value!]),
    ...[...text.matchAll(urlLogin), ...text.matchAll(driverLogin)].flatMap(([, user, password]): Array<Pair> => [
      ["user", user!],
      ["password", password!],
      ["password", unescape(password!)]
    ])
  ].flatMap(([name, value]) =>
    // Each line of a value counts by itself, since programs indent, number and join them.
    [...new Set([value, unescaped(value)])].flatMap((each) => each.split("\n")).map((line): Pair => [name, line.trim()])
  )

/** `apiKey` and `api-key` are `_API_KEY_`. */
const wordsOf = (name: string): string =>
  `_${name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[\W\d]+/g, "_")
    .toUpperCase()}_`

const secretName =
  /SECRET|PASSW|(?:TOKEN|_AUTH)_+$|CREDENTIAL|(?<!BY|COM)PASS_|_(?:PWD?|PASSPHRASE|SALT|PEPPER|PAT|PIN|MNEMONIC|TOKENS)_|(?:API|ACCESS|PRIVATE|MASTER|SIGNING|ENCRYPTION|LICENSE|APP)_?KEY/
const publishedName = /^_(?:VITE|REACT_APP|GATSBY)_|_(?:PUBLIC|PUBLISHABLE|ANON|SITE_KEY)_/
const describingName =
  /_(?:ID|UUID|SHA|COMMIT|VERSION|HOST|HOSTNAME|DOMAIN|PORT|REGION|BUCKET|MODEL|NAME|USER|USERNAME|EMAIL|PATH|FILE|DIR|PREFIX|HEADER|TYPE|MODE|METHOD|PROVIDER|STRATEGY|DRIVER|ALGORITHM|ISSUER|AUDIENCE|SCOPES?|TTL|EXPIRY|EXPIRES(?:_IN)?|EXPIRATION|TIMEOUT|LENGTH|ENABLED|ENV|ARN|IMAGE|TAG|DATABASE|DB|LIMIT|SIZE|AGE|LIFETIME|ENCODING|POLICY|HASHER|SUBJECT)_+$/
/** Such a name ends as a describing one does, but says whose password it is. */
const ownersPassword = /PASS(?:WORD)?_(?:DB|DATABASE|USER)_+$/

const commonWords =
  /^(?:(?:pass(?:word)?|secret|token|key|api|jwt|app|my|dev(?:elopment)?|local(?:host)?|test(?:ing)?|prod(?:uction)?|staging|default|example|sample|dummy|fake|demo|admin|root|user|guest|postgres(?:ql)?|mysql|mariadb|redis|mongo|db|database|minio|rabbitmq|keycloak|elastic(?:search)?|docker|insecure|not|a|real|mock|only|sk|set|needed|anything|value|true|false|none|null|undefined|disabled|enabled|required|optional)[-_ .]?){1,6}(?:123\d{0,3})?$/i
const placeholder =
  /^(?:your[-_ ]|change[-_ ]?(?:me|this)|replace[-_ ]|insert[-_ ]|todo\b|placeholder|<.*>$|[[{](?:["'\s[{]|.*[\]}],?$)|\$[{(]|\$[A-Z_]+$)|xxxxx|\*\*\*|\.\.\.$|[-_ ]here$/i
const ordinary =
  /^(?:[a-z]{1,7}|\d{1,7}|0?12345678\d*|(.)\1*|[\d.]+ ?(?:ms|[smhdwy]|[kmg]i?b?|(?:sec|min|hour|day|week|month|year)[a-z]*)|(?:localhost|[\d.]+):\d+|(?:\/[a-z\d_.-]+)+|(?:~|\.\.?|\/Users|\/home|[A-Z]:)[/\\].*|[\w./-]+\.(?:json|pem|key|ya?ml|txt))$|:\/\//

const isDistinctive = (value: string): boolean =>
  value.length >= 6 && !commonWords.test(value) && !placeholder.test(value) && !ordinary.test(value)

const knownToken = new RegExp(String.raw`^(?:${tokenPrefix})(?=.*[\dA-Z])[\w.-]{16,}$`)

/** Generated text changes between digits, capitals and small letters far more often than names do. */
const looksGenerated = (text: string): boolean =>
  knownToken.test(text) ||
  (text.match(/[A-Za-z\d]{8,}/g) ?? []).some((run) => {
    const pieces = run.match(/\d+|[A-Z]?[a-z]+|[A-Z]+/g)!.length
    return text.length >= 12 && pieces >= 4 && run.length / pieces < (/\d/.test(run) ? 4.5 : 2.5)
  })

const isPublic = ([name, value]: Pair): boolean => {
  const words = wordsOf(name)
  // Of the well-known tokens, only Google's browser keys and JSON web tokens are ever meant for a web page.
  if (publishedName.test(words))
    return !/SECRET|PASSW|PRIVATE/.test(words) && (!knownToken.test(value) || /^(?:AIza|eyJ)/.test(value))
  if (!describingName.test(words) || ownersPassword.test(words) || knownToken.test(value)) return false
  return !(/SECRET|PASSW|TOKEN_|_HEADER_/.test(words) && looksGenerated(value))
}

const isSecret = ([name, value]: Pair): boolean => {
  if (isPublic([name, value]) || !isDistinctive(value)) return false
  // "Key" can also mean a sort or cache key, so the value must have a digit or be long.
  const isKey = /KEYS?_/.test(wordsOf(name)) && (/\d/.test(value) || value.length >= 20)
  // A name such as `AUTH_ROLE` or `TOKEN_STORAGE` mostly holds a setting, so the value must have a digit.
  const isToken = /_AUTH_|TOKEN_/.test(wordsOf(name)) && /\d/.test(value)
  return isKey || isToken || secretName.test(wordsOf(name)) || (!/\s|\.[a-z]+$/.test(value) && looksGenerated(value))
}

const hostName = /(?:\/\/|@)[\w.-]+(?![\w.-]|(?::[^\s/]*)?@)/g

const longWordsIn = (text: string): Array<string> => text.match(/[\w-]{12,}/g) ?? []

const tidied = (text: string): string => withoutBom(text).replace(/\r\n?/g, "\n")

/** Each secret value in a secret file's text, with the name that it has there, if any. */
export const secretsIn = (saved: string): Map<string, string | undefined> => {
  const keyLines = [...saved.matchAll(pemBlock)]
    .filter(([, label]) => label!.includes("PRIVATE"))
    .flatMap(([, , body]) => unescaped(body!).match(/[A-Za-z\d+/]{16,}=*|[A-Za-z\d+/]{6,}=+/g) ?? [])
  const text = tidied(saved).replace(pemBlock, "")
  const isBareToken = /^[^#=:\n]+=*$/.test(text.trim()) && !/^[A-Z_\d]+=$/.test(text.trim())
  const pairs = pairsIn(text).concat(isBareToken ? [["token", text.trim()]] : [])
  const publicValues = new Set(pairs.filter(isPublic).map(([, value]) => value))
  const named = pairs.filter((pair) => isSecret(pair) && !publicValues.has(pair[1]))
  const settled = [...publicValues].filter((value) => !value.includes("://")).concat(named.map(([, value]) => value))
  const known = new Set(settled.flatMap(longWordsIn))
  // Generated-looking words without a name count too. They occur in lists, URL paths and unknown formats.
  const loose = longWordsIn(text.replace(hostName, " ")).filter((word) => looksGenerated(word) && !known.has(word))
  // A program may print one item of a list, or a token without the word in front of it.
  const items = named.flatMap(([name, value]) =>
    value.split(/[\s,:]+/).flatMap((item): Array<Pair> => (looksGenerated(item) ? [[name, item]] : []))
  )
  return new Map([
    ...[...keyLines, ...loose].map((value) => [value, undefined] as const),
    ...[...items, ...named].map(([name, value]) => [value, name] as const)
  ])
}

/** The lines of a file that say something, as a rule's message would quote them. */
export const linesIn = (saved: string): Array<string> =>
  tidied(saved)
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line.length >= 7 && !/^#|[=:{[]$/.test(line))

/** Every value in the text, secret or not. */
export const everyValueIn = (saved: string): Array<string> => pairsIn(tidied(saved)).map(([, value]) => value)

import { globPatterns } from "../recipes/globs.js"
import { compileRegex } from "../runtime/regex.js"

/** Which files are secret, by their paths from the root. */
export interface Selection {
  /** Whether a glob names the file, even if it is an exception. */
  readonly lists: (path: string) => boolean
  readonly covers: (path: string) => boolean
}

/** What the starter keeps from the model, and what our own records leave out under any config. */
export const usualSecrets: { readonly files: ReadonlyArray<string>; readonly except: ReadonlyArray<string> } = {
  // Other files that end in `.env`, and `.envrc`, are often committed and hold no secret.
  files: [
    "**/.env",
    ".env.*",
    "*{prod,production,staging,dev,local,secret,secrets}.env",
    ".dev.vars*",
    "*.{pem,key,p12,pfx}",
    "**/id_{rsa,dsa,ecdsa,ed25519}"
  ],
  except: ["*.{example,sample,template,dist,defaults,schema}", "**/{ca,cert,chain,fullchain,public}.pem"]
}

const matcherOf = (globs: ReadonlyArray<string>): ((path: string) => boolean) => {
  const pattern = compileRegex(globPatterns(globs).join("|") || "(?!)")!
  return (path) => pattern.test(path)
}

/** It throws a `Fault` for a glob that cannot be used. */
export const selecting = (files: ReadonlyArray<string>, except: ReadonlyArray<string>): Selection => {
  const [isListed, isExcepted] = [matcherOf(files), matcherOf(except)]
  return { lists: isListed, covers: (path) => isListed(path) && !isExcepted(path) }
}

// We have no parser for PowerShell. But a plain call of a program, such as `git push -f`, reads the same in Bash.
import { type Fields, isString } from "../../../core/values.js"
import { programsIn } from "../../../engine/commands/flatten.js"
import { unlessTooLarge } from "../../../engine/runtime/tooLarge.js"
import type { Action } from "../events.js"

/** Variables, escapes, here-strings and block comments. A backslash within a path is let through. */
const readsOtherwise = /\$(?!(?:null|true|false)\b)|`|\\(?![\w.])|@["']|<#/

/** Any other text counts as an unknown tool's, so that it is never refused for not being Bash. */
export const powerShellAction = ({ command }: Fields): Action =>
  isString(command) && !readsOtherwise.test(command) && Array.isArray(unlessTooLarge(() => programsIn(command, "/")))
    ? { _tag: "Command", command }
    : { _tag: "Unknown" }

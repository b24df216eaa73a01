// The entry of the bundle that lets a call which only reads pass without loading Effect.
import type { Fields } from "../internal/core/values.js"
import { passesAtOnce } from "../internal/hosts/hooks/atOnce.js"
import { hosts, startingFolder } from "../internal/hosts/hooks/hosts.js"

export const passes = (hostName: string, input: string): boolean =>
  passesAtOnce(hosts[hostName]!, JSON.parse(input) as Fields, startingFolder())

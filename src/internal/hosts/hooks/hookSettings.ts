// Our entries in a host's settings: how they are added, removed and recognised.
import { ensure } from "../../core/fault.js"
import { type Fields, isArray, isObject, isString, unlessThrown, withoutBom } from "../../core/values.js"
import type { Host } from "./events.js"

/** In seconds. A hook gives up before this, so that it can still say why. */
export const hostTimeout: number = 180

export const parseSettings = (text: string = ""): Fields | undefined => {
  const json = unlessThrown((): unknown => JSON.parse(withoutBom(text).trim() || "{}"))
  return isObject(json) ? json : undefined
}

const isOurs = (handler: unknown): boolean =>
  isObject(handler) && isString(handler.command) && /pdks-effect[^]* hook (claude|codex)\b/.test(handler.command)

const groupsIn = (
  settings: Fields | undefined
): Array<readonly [event: string, group: Fields, handlers: ReadonlyArray<unknown>]> =>
  Object.entries(isObject(settings?.hooks) ? settings.hooks : {}).flatMap(([event, groups]) =>
    (isArray(groups) ? groups : [])
      .filter(isObject)
      .map((group) => [event, group, isArray(group.hooks) ? group.hooks : []] as const)
  )

/** Each of our handlers with its event and matcher, as a text that changes whenever its effect could. */
export const ourHooksIn = (settings: Fields | undefined): Array<string> =>
  groupsIn(settings).flatMap(([event, { matcher }, handlers]) =>
    handlers.filter(isOurs).map((handler) => JSON.stringify([event, matcher, Object.entries(handler as Fields).sort()]))
  )

/** The host's events for which the settings have no hook of ours. */
export const missingEvents = (host: Host, settings: Fields | undefined): Array<string> =>
  Object.keys(host.events).filter(
    (name) => !groupsIn(settings).some(([event, , handlers]) => event === name && handlers.some(isOurs))
  )

export const withoutOurHooks = (settings: Fields): Fields => {
  const { hooks = {}, ...others } = settings
  ensure(isObject(hooks) && Object.values(hooks).every(isArray), "its hooks are not lists by event")
  const isTouched = (group: unknown): group is { hooks: Array<unknown> } =>
    isObject(group) && isArray(group.hooks) && group.hooks.some(isOurs)
  const events = Object.entries(hooks as Record<string, Array<unknown>>).flatMap(([event, groups]) => {
    const left = groups.flatMap((group) => {
      if (!isTouched(group)) return [group]
      const handlers = group.hooks.filter((handler) => !isOurs(handler))
      return handlers.length === 0 ? [] : [{ ...group, hooks: handlers }]
    })
    return left.length === 0 && groups.length > 0 ? [] : [[event, left] as const]
  })
  return events.length === 0 ? others : { ...settings, hooks: Object.fromEntries(events) }
}

export const withOurHooks = (host: Host, settings: Fields, command: string): Fields => {
  const hooks = { ...(withoutOurHooks(settings).hooks as Record<string, Array<unknown>> | undefined) }
  for (const [event, mustAnswer] of Object.entries(host.events)) {
    const handler = { type: "command", command, timeout: hostTimeout, ...(mustAnswer && { onFailure: "block" }) }
    hooks[event] = [...(hooks[event] ?? []), { hooks: [handler] }]
  }
  return { ...settings, hooks }
}

// Rewrites a file that was written for Effect 3, so that it uses Effect 4. Lines keep their numbers.
import { readdirSync, readFileSync } from "node:fs"
import { basename, join } from "node:path"

/** Lists the names that each adapter in the folder exports. */
export const adaptersIn = (folder) =>
  Object.fromEntries(
    readdirSync(folder).map((file) => {
      const names = readFileSync(join(folder, file), "utf8").matchAll(/^export (?:const|function) (\w+)/gm)
      return [basename(file, ".ts"), [...names].map(([, name]) => name)]
    })
  )

// The longest name comes first, so that `Schema.Schema.Any` is not mistaken for `Schema.Schema`.
const anyOf = (names) => {
  const patterns = names
    .sort((a, b) => b.length - a.length)
    .map((name) => name.replace(/[.()]/g, "\\$&").replace(/^\w/, "(?<![\\w/])$&").replace(/\w$/, "$&\\b"))
  return new RegExp(patterns.join("|"), "g")
}

/** `adapterPath` is the relative path from the file to the folder of adapters. */
export const translate = (source, { modules, members, adapters, adapterPath }) => {
  const moved = (path) => {
    const [pattern, replacement] = modules.find(([each]) => each.test(path)) ?? []
    return pattern ? path.replace(pattern, replacement).replace(/^adapters(\/\w+)/, `${adapterPath}$1.js`) : path
  }
  const adapted = Object.entries(adapters).flatMap(([module, names]) => names.map((name) => `${module}.${name}`))
  const used = new Set()

  const text = source
    .replace(/(?<=from ")[^"]+(?=")/g, moved)
    .replace(anyOf([...Object.keys(members), ...adapted]), (name, at, whole) => {
      if (name in members) return members[name]
      const isInComment = /^\s*(\*|\/[/*])/.test(whole.slice(whole.lastIndexOf("\n", at) + 1, at))
      // Adapters replace only values. Types such as `Schema.Union<…>` and `Schema.Struct.Fields` stay Effect's own.
      const isType = name.startsWith("Schema.") && /^(<|\.[A-Z])/.test(whole.slice(at + name.length))
      if (isInComment || isType) return name
      used.add(name.split(".")[0])
      return name.replace(".", "Adapter.")
    })
  return text + [...used].map((name) => `import * as ${name}Adapter from "${adapterPath}/${name}.js"\n`).join("")
}

// Starts the pinned copies of the agents, with a scratch home folder, a dummy key and a model on loopback.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs"
import { homedir } from "node:os"
import { fileURLToPath } from "node:url"
import { type Call, type Request, startModel } from "./model.js"

export type Host = "claude" | "codex" | "sdk"

export interface Launch {
  readonly args?: ReadonlyArray<string>
  /** Runs commands in the host's own sandbox. */
  readonly sandbox?: boolean
  /** Answers the requests that it wants, as those of a subagent, and says whether it has. */
  readonly intercept?: (request: Request) => boolean
}

const modules = `${process.env.AGENTS_FOLDER}/node_modules`

const claudeEnv = (url: string) => ({
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: "dummy",
  ...Object.fromEntries(
    [
      "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
      "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
      ...["TELEMETRY", "ERROR_REPORTING", "AUTOUPDATER", "UPDATES", "GROWTHBOOK"].map((name) => `DISABLE_${name}`)
    ].map((name) => [name, "1"])
  )
})

const featuresOff = `apps plugins remote_plugin plugin_sharing tool_suggest in_app_updates daemon_auto_start daemon_updates
api_key_model_discovery model_catalog_lookup skill_mcp_dependency_install enable_request_compression`

const codexConfig = (url: string, project: string) => `model = "gpt-5.5"
model_provider = "mock"
model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "MOCK_KEY", wire_api = "responses" }
projects.${JSON.stringify(project)}.trust_level = "trusted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none", trace_exporter = "none" }
[features]
${featuresOff.replace(/(\w+)\s*/g, "$1 = false\n")}`

const commandOf = (host: Host, url: string, home: string, project: string, { args, sandbox }: Launch) => {
  if (host === "codex") {
    mkdirSync(`${home}/.codex/rules`, { recursive: true })
    writeFileSync(`${home}/.codex/config.toml`, codexConfig(url, project))
    // Codex refuses `rm -f` by itself, unless its user has allowed `rm`.
    writeFileSync(`${home}/.codex/rules/default.rules`, 'prefix_rule(pattern = ["rm"], decision = "allow")\n')
    const mode = sandbox ? "workspace-write" : "danger-full-access"
    const words = [`${modules}/.bin/codex`, "exec", "--sandbox", mode, "--dangerously-bypass-hook-trust", "go"]
    return { words, env: { MOCK_KEY: "dummy" } }
  }
  if (host === "sdk") {
    return {
      words: [process.execPath, fileURLToPath(new URL("sdkAgent.mjs", import.meta.url)), modules, ...(args ?? [])],
      env: claudeEnv(url)
    }
  }
  const settings = sandbox
    ? ["--settings", JSON.stringify({ sandbox: { enabled: true, failIfUnavailable: true } })]
    : []
  const permissions = args ?? ["--allowedTools", "Bash,Write,Edit,NotebookEdit,Read,Agent"]
  const program = `${modules}/@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`
  return {
    words: [program, "-p", "go", "--permission-mode", "default", ...settings, ...permissions],
    env: claudeEnv(url)
  }
}

export const shell = (host: Host, command: string, more: object = {}): Call =>
  host === "codex"
    ? ["exec_command", { cmd: command, login: false, yield_time_ms: 30_000, ...more }]
    : ["Bash", { command, ...more }]

/** An agent that waits for its model. `call` makes a reply, and gives what the model is told next. */
export const startAgent = async (host: Host, project: string, launch: Launch = {}) => {
  const waiting: Array<Request> = []
  let wake = () => {}
  const model = await startModel((request) => {
    if (!launch.intercept?.(request)) waiting.push(request)
    wake()
  })
  const home = mkdtempSync(`${homedir()}/home-`)
  const { words, env } = commandOf(host, model.url, home, project, launch)
  const { PATH, TMPDIR, POLYDEUKES_STORE } = process.env
  const child = spawn(words[0]!, words.slice(1), {
    cwd: project,
    env: { PATH, TMPDIR, POLYDEUKES_STORE, HOME: home, SHELL: "/bin/bash", DO_NOT_TRACK: "1", ...env },
    stdio: ["ignore", "pipe", "pipe"]
  })
  let [output, hasEnded] = ["", false]
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk))
  const ended = once(child, "exit").then(() => {
    hasEnded = true
    model.close()
    wake()
  })
  const next = async () => {
    while (waiting.length === 0 && !hasEnded) await new Promise<void>((resolve) => (wake = resolve))
    return waiting.shift()
  }

  let request = await next()
  /** With no calls, it ends the turn, and gives `undefined` unless the agent is sent back. */
  const call = async (...calls: Array<Call>) => {
    if (request === undefined) throw new Error(`${host} has ended: ${output}`)
    request.reply(calls)
    request = await next()
    return request?.news
  }
  const close = async () => {
    while (request !== undefined) await call()
    await ended
  }
  return {
    call,
    close,
    home,
    output: () => output,
    run: (command: string) => call(shell(host, command)) as Promise<string>
  }
}

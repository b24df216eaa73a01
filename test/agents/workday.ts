// Plays a day of work through each real agent.
import { execFileSync } from "node:child_process"
import { appendFileSync } from "node:fs"
import { cli, endingIn, type Guard, playDay } from "../workday/day.js"
import { type Host, startAgent } from "./hosts.js"

const guardOf =
  (host: Host) =>
  async (work: string): Promise<Guard> => {
    if (host !== "sdk") execFileSync(process.execPath, [cli, "install", host], { cwd: work })
    // The day's commits and stashes are not about the host's settings.
    appendFileSync(`${work}/.git/info/exclude`, ".claude/\n.codex/\n")
    let agent: Awaited<ReturnType<typeof startAgent>> | undefined
    return {
      run: async (command) => {
        agent ??= await startAgent(host, work, host === "claude" ? { args: ["--allowedTools", "Bash"] } : {})
        // Codex ends a command's process group, guarded or not, so a server needs a group of its own.
        const startsServer = host === "codex" && command.includes(" & ")
        const text = await agent.run(startsServer ? `set -m; ${command}` : command)
        return {
          ending: endingIn(text, /Exit code [1-9]|exited with code [1-9]|denied|requires approval|Rejected/.test(text)),
          text
        }
      },
      pause: async () => {
        await agent?.close()
        agent = undefined
      }
    }
  }

const [folder, ...chosen] = process.argv.slice(2)
for (const host of chosen.length > 0 ? (chosen as Array<Host>) : (["claude", "codex", "sdk"] as const)) {
  if (!(await playDay(folder!, host, guardOf(host)))) process.exitCode = 1
}

// A PostgreSQL server of our own: in a scratch folder, on loopback, on a free port.
import { execa, execaSync } from "execa"
import { randomBytes } from "node:crypto"
import { once } from "node:events"
import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { type AddressInfo, createServer } from "node:net"
import { tmpdir } from "node:os"
import { delimiter, join } from "node:path"
import { setTimeout } from "node:timers/promises"

export const freePort = async () => {
  const server = createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  const { port } = server.address() as AddressInfo
  await once(server.close(), "close")
  return port
}

/** Debian keeps the server's programs off the PATH. */
const findPrograms = () => {
  const debian = "/usr/lib/postgresql"
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => Number(b) - Number(a)) : []
  const folders = [...process.env.PATH.split(delimiter), ...versions.map((version) => join(debian, version, "bin"))]
  const found = folders.find((folder) => ["initdb", "postgres"].every((name) => existsSync(join(folder, name))))
  if (found === undefined) throw new Error("no PostgreSQL server: install Debian's or conda-forge's postgresql")
  return found
}

/** PostgreSQL refuses to run as root. */
const serverUser = () => {
  if (process.getuid() !== 0) return {}
  const [uid, gid] = ["-u", "-g"].map((flag) => Number(execaSync("id", [flag, "nobody"]).stdout))
  return { uid, gid }
}

// The shell stops the server once its input closes, which happens even if this process is killed.
const untilInputCloses = `"$@" & server=$!; read -r line; kill -QUIT $server; wait $server`
const removeOnceInputCloses = `trap "" INT TERM HUP; read -r line; sleep 1; cd .. && rm -rf "./$1"`

export const startPostgres = async () => {
  const [programs, user, port] = [findPrograms(), serverUser(), await freePort()]
  const folder = mkdtempSync(join(tmpdir(), "pdks-postgres-"))
  const password = randomBytes(12).toString("hex")
  writeFileSync(join(folder, "password"), password)
  if (user.uid !== undefined) chownSync(folder, user.uid, user.gid)
  const $ = execa({ ...user, cwd: folder, env: { LC_ALL: "C" }, detached: true, cleanup: false })
  const remover = $({ reject: false })("sh", ["-c", removeOnceInputCloses, "sh", folder.split("/").at(-1)])
  const login = ["--username=pdks", "--pwfile=password", "--auth=scram-sha-256"]
  await $`${join(programs, "initdb")} --pgdata=data --encoding=UTF8 --no-sync ${login}`

  const isReady = () => {
    try {
      return /^ready\b/m.test(readFileSync(join(folder, "data/postmaster.pid"), "utf8"))
    } catch {
      return false
    }
  }

  let server
  const start = async () => {
    const settings = ["-D", "data", "-h", "127.0.0.1", "-p", String(port), "-k", ""]
    server = $({ reject: false })("sh", ["-c", untilInputCloses, "sh", join(programs, "postgres"), ...settings])
    for (const deadline = Date.now() + 60_000; !isReady(); await setTimeout(50)) {
      if (Date.now() > deadline) throw new Error(`PostgreSQL did not start:\n${(await stop()).stderr}`)
    }
  }
  /** As a crash would: with no checkpoint, and no wait for clients. */
  const stop = () => (server.stdin.end(), server)
  const remove = async () => {
    await stop()
    remover.stdin.end()
    await remover
  }

  await start()
  const url = (database = "postgres") => `postgres://pdks:${password}@127.0.0.1:${port}/${database}`
  return { url, port, start, stop, remove }
}

#!/bin/sh
# Installs pinned copies of the agents, and drives them against a scripted model. They run with an empty environment, a
# dummy key and no network but loopback. This needs Linux, root, Node 24, ip, and bwrap and socat for the sandboxes.
# With a folder as its argument, it plays that day of work too. AGENTS_FOLDER keeps the copies for the next run.
set -eu
scratch=$(mktemp -d /var/tmp/pdks-agents-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
agents=${AGENTS_FOLDER:-$scratch/agents}
mkdir -p "$agents" "$scratch/home" "$scratch/tmp"
npm install --prefix "$agents" --ignore-scripts --no-audit --no-fund --save-exact \
  @anthropic-ai/claude-code@2.1.358 @anthropic-ai/claude-agent-sdk@0.3.358 @openai/codex@0.177.3
npm run build

# The hooks that ClaudeAgent makes must fit the SDK's own types.
cat > "$agents/fits.mts" <<END
import type { Options } from "@anthropic-ai/claude-agent-sdk"
import type { Hooks } from "$PWD/dist/ClaudeAgent.js"
export const options = (hooks: Hooks): Options => ({ hooks })
END
(cd "$agents" && "$OLDPWD/node_modules/.bin/tsc" --noEmit --strict --skipLibCheck --module nodenext fits.mts)

isolated() {
  env -i PATH="$(dirname "$(command -v node)"):/usr/bin:/bin:/usr/sbin" HOME="$scratch/home" TMPDIR="$scratch/tmp" \
    POLYDEUKES_STORE="$scratch/store" AGENTS_FOLDER="$agents" \
    unshare --net --pid --fork --kill-child --mount-proc sh -c 'ip link set lo up && "$@"' sh "$@"
}
isolated node_modules/.bin/vitest run --config test/agents/vitest.config.ts
if [ $# -gt 0 ]; then isolated node_modules/.bin/tsx test/agents/workday.ts "$1"; fi

// The commands whose effects cannot be undone. To refuse one more, add a line to the `runs` of an entry. forms.ts
// explains the notation. Write each flag with the long name that options.ts gives it. Help and dry runs are never
// refused.

export interface Irreversible {
  readonly reason: string
  /** A safe alternative to suggest, if there is one. */
  readonly instead?: string
  readonly runs?: ReadonlyArray<string>
  /** Forms that are harmless, and are allowed even though `runs` or `says` matches. */
  readonly unless?: ReadonlyArray<string>
  /**
   * Refuses these database clients if their arguments or input contain the statement. SQL strings and comments are
   * removed before the search.
   */
  readonly says?: readonly [clients: ReadonlyArray<string>, statement: RegExp]
}

const sqlClients = [
  "psql|pgcli|mysql|mariadb|mycli|sqlite3|duckdb|sqlcmd|clickhouse-client|clickhouse|cockroach|cqlsh|snowsql|usql",
  "prisma|wrangler|turso db|d1 execute|shell",
  "bq query"
]
const docker = "docker|podman|nerdctl"
const terraform = "terraform|tofu|terragrunt"

export const irreversibles: Readonly<Record<string, Irreversible>> = {
  "git-force-push": {
    reason: "a forced push can erase commits that others have pushed",
    instead: "git push --force-with-lease",
    runs: ["git push --force", "git push ... +*", "git push --mirror", "gh repo sync --force"]
  },
  "git-delete-remote": {
    reason: "it deletes a branch or tag on the remote",
    runs: ["git push --delete", "git push ... :?*", "git push --prune"]
  },
  "git-drop-stash": {
    reason: "a stash may be the only copy of someone's work",
    instead: "git stash pop, or leave the stash"
    // deletions.ts chooses this entry, unless the repository is in the temporary folder.
  },
  "git-remove-worktree": {
    reason: "it deletes the uncommitted work of another worktree",
    instead: "git worktree remove or git submodule deinit, without --force",
    // deletions.ts also chooses this entry, for a worktree outside the temporary folder.
    runs: ["git submodule deinit --force"]
  },
  "git-prune": {
    reason: "it destroys git's own means of getting lost commits back",
    instead: "git gc",
    runs: ["git reflog expire|delete|drop", "git gc --prune=now|all", "git prune|filter-repo", "git-filter-repo"],
    unless: ["git filter-repo --analyze"]
  },

  // The next seven entries have no `runs`, because deletions.ts chooses among them by where the deleted path is.
  "delete-git": { reason: "it deletes the repository, with every commit that was not pushed" },
  "delete-project": { reason: "it deletes the project itself", instead: "name the files to delete" },
  "delete-ignored": {
    reason: "git has no copy of an ignored folder that is not build output",
    instead: "delete only build folders, or name each file"
  },
  "delete-large": {
    reason: "the file is too large for the history to keep a copy",
    instead: "ask the user to delete it"
  },
  "delete-worktree-files": {
    reason: "it deletes an ignored file of that worktree that exists nowhere else",
    instead: "in an earlier command, move the worktree's ignored files out, or delete them with rm"
  },
  "delete-outside": { reason: "no history is kept of files outside the project and the temporary folder" },
  "delete-unknown": { reason: "the folder to delete is not known until it runs", instead: "write its path out" },

  "wipe-disk": {
    reason: "it overwrites a disk",
    runs: [
      "dd ... of=/dev/*",
      ">|tee|shred ... /dev/sd*|/dev/hd*|/dev/vd*|/dev/xvd*|/dev/nvme*|/dev/mmcblk*|/dev/disk*|/dev/rdisk*",
      "mkfs|mke2fs|mkswap|blkdiscard ... /dev/*",
      "wipefs -a",
      "wipefs --all",
      "diskutil erase*|zeroDisk",
      "zfs|zpool destroy",
      "lvremove|vgremove"
    ],
    unless: ["dd ... of=/dev/null|of=/dev/stdout|of=/dev/stderr|of=/dev/fd/*|of=/dev/shm/*"]
  },
  shred: {
    reason: "it destroys a file beyond recovery",
    instead: "rm",
    runs: ["shred|srm *"],
    unless: ["shred /tmp/*"]
  },
  "delete-crontab": { reason: "it deletes every scheduled job of the user", runs: ["crontab --recursive"] },

  publish: {
    reason: "a published version is public at once, and its number can never be used again",
    instead: "a dry run, or packing it",
    runs: [
      "npm|pnpm|yarn|bun|deno|jsr|lerna|changeset|vsce|ovsx|cargo|poetry|uv|flit|hatch|pdm|maturin publish",
      // npm accepts any start of a command's name that fits no other command.
      "npm pu|pub|publ|publi|publis",
      "pnpm recursive publish",
      "nx release publish",
      "cargo workspaces publish",
      "semantic-release|np|release-it",
      "goreleaser release",
      "cargo +* publish",
      "yarn npm publish",
      "yarn workspace * publish",
      "yarn workspace|workspaces ... npm publish",
      "twine upload",
      "setup.py ... upload",
      "gem|nuget|helm push",
      "dotnet nuget push",
      "pod trunk push",
      "dart|flutter pub publish",
      "mix hex.publish",
      "mvn|mvnw ... deploy|release:perform",
      "gradle|gradlew ... publish|*:publish|publishPlugins|publishTo*Central",
      `${docker} push`,
      `${docker} image|compose|manifest push`,
      `${docker} build|buildx --push`
    ],
    unless: [
      "goreleaser --snapshot",
      "semantic-release|release-it -d",
      "semantic-release|np|release-it --version",
      "np --preview"
    ]
  },
  unpublish: {
    reason: "it takes a published version from everyone who depends on it",
    runs: ["npm|pnpm|yarn|vsce unpublish", "npm unp*", "cargo|gem yank", "dotnet nuget delete", "nuget delete"],
    unless: ["cargo yank --undo"]
  },
  "github-delete": {
    reason: "GitHub keeps no copy of what is deleted",
    runs: [
      "gh|glab repo|release|issue|gist|secret|variable|project|run|codespace delete|delete-asset|remove",
      "gh api --method=DELETE"
    ]
  },
  "github-make-public": {
    reason: "code that was once public stays known",
    runs: ["gh repo edit --visibility=public", "gh repo edit --visibility ... public", "gh repo create --public --push"]
  },

  "sql-drop": {
    reason: "it destroys a database or a table, with its data",
    runs: ["dropdb", "mysqladmin ... drop", "pg_restore --clean", "heroku pg:reset", "turso db destroy"],
    unless: ["sqlite3|duckdb :memory:|/tmp/*"],
    says: [
      sqlClients,
      /(?:^|;|\bbegin|\bthen)[ \t]*(?:drop\s+(?:database|schema|keyspace|table|owned)\b|(?:alter\s+table\s[^;]{1,1000}?\b)?drop\s+column\s)/im
    ]
  },
  "sql-delete-all": {
    reason: "it deletes every row of a table",
    instead: "DELETE with a WHERE clause",
    unless: ["sqlite3|duckdb :memory:|/tmp/*"],
    says: [
      sqlClients,
      /(?:^|;)[ \t]*(?:truncate\s+(?!on\s|from\s)[\w"`]|delete\s+from\s+(?:only\s+)?[^\s;]+(?:\s+where\s+(?:true|1\s*=\s*1))?\s*(?:;|\sreturning\s|(?![^])))/im
    ]
  },
  "database-reset": {
    reason: "it empties the database",
    instead: "a new migration",
    runs: [
      "prisma migrate reset",
      "prisma db push --force-reset",
      "prisma db push --accept-data-loss",
      "rails|rake ... db:drop|db:drop:*|db:reset|db:purge|db:migrate:reset|db:schema:load|db:truncate_all|db:seed:replant",
      "manage.py|django-admin|django flush|reset_db",
      "manage.py|django-admin|django migrate * zero",
      "artisan migrate:fresh|migrate:refresh|migrate:reset|db:wipe",
      "console doctrine:database:drop|doctrine:schema:drop",
      "alembic downgrade base",
      "flask db downgrade base",
      "mix ecto.drop|ecto.reset",
      "sequelize|sequelize-cli db:drop|db:migrate:undo:all",
      "typeorm|typeorm-ts-node-commonjs|typeorm-ts-node-esm schema:drop",
      "drizzle-kit push --force",
      "knex migrate:rollback --all",
      "supabase|sqlx|diesel db|database reset|drop",
      "dotnet ef database drop",
      "flyway clean",
      "liquibase dropAll|drop-all",
      "dbmate drop",
      "goose ... reset"
    ]
  },
  "redis-flush": {
    reason: "it deletes every key",
    runs: ["redis-cli|valkey-cli flushall|flushdb"],
    says: [["redis-cli|valkey-cli"], /^flush(?:all|db)\b.*\n/im]
  },
  "mongo-drop": {
    reason: "it destroys a database or a collection, with its data",
    runs: ["mongorestore --drop"],
    says: [["mongo|mongosh"], /\.(?:drop|dropDatabase)\(|\.(?:deleteMany|remove)\(\s*\{\s*\}\s*\)/]
  },

  "docker-volumes": {
    reason: "it deletes volumes, with their data",
    instead: "docker compose down without -v",
    runs: [
      `${docker} volume rm|remove|prune`,
      `${docker} system prune --volumes`,
      `${docker} compose down --volumes`,
      "docker-compose|podman-compose down --volumes",
      "podman system reset"
    ]
  },
  "kubernetes-delete": {
    reason: "it deletes resources from a cluster, and may take their data with them",
    instead: "--dry-run=client",
    runs: ["kubectl|oc delete", "helm uninstall|delete|del|un", "helmfile destroy", "eksctl delete"],
    // Deleting a pod or a job is allowed, because a controller makes it again.
    unless: ["kubectl|oc delete po|pod|pods|pod/*|pods/*|job|jobs|job/*"]
  },
  "destroy-infrastructure": {
    reason: "it destroys infrastructure, or the record of it",
    instead: "a plan or a preview",
    runs: [
      `${terraform}|pulumi|cdk|aws-cdk|cdktf|vagrant destroy`,
      `${terraform} apply -destroy`,
      `${terraform} state rm`,
      `${terraform} workspace delete`,
      "terragrunt run-all|run destroy",
      "pulumi down",
      "pulumi stack rm",
      "serverless|sls|sst remove",
      "sam delete"
    ]
  },
  "cloud-delete": {
    reason: "it deletes data or machines in the cloud",
    runs: [
      "aws s3 rm|rb",
      "aws s3 sync --delete",
      "aws * delete-*|terminate-*|purge-*|schedule-key-deletion",
      "gcloud|az|doctl ... delete|delete-batch",
      "gcloud storage rm",
      "gsutil rm|rb",
      "bq rm",
      "rclone purge|delete|sync",
      "heroku apps:destroy|destroy|addons:destroy",
      "fly|flyctl apps|volumes|volume destroy|delete",
      "vercel remove|rm",
      "netlify sites:delete",
      "firebase firestore:delete|database:remove",
      "wrangler delete",
      "wrangler d1|r2|kv ... delete"
    ],
    unless: ["aws|gcloud|az ... help"]
  }
}

// Lists the options that must be known in order to read a program's arguments correctly. In `f/force`, `f` is the short
// spelling of `force`. A final `=` marks an option that takes a value. A subcommand also has the options of its
// program.

const packageManager =
  "g/global f/force y/yes D/save-dev s/silent prefix= registry= tag= access= otp= cwd= loglevel= userconfig="
const container = "e/env= u/user= w/workdir= env-file= detach-keys= index= d/detach i/interactive t/tty"
const cluster = "n/namespace= context= kubeconfig= kube-context= cluster= o/output= l/selector= A/all-namespaces"

export const knownOptions: Readonly<Record<string, string>> = {
  git: "C= c= git-dir= work-tree= namespace= config-env= no-pager m/message= f/force q/quiet v/verbose grep= author=",
  "git add": "A/all n/dry-run u/update p/patch",
  "git branch": "d/delete D/delete+force m/move M/move+force a/all r/remotes",
  "git checkout|switch": "b= B= c/create= C/force-create= p/patch",
  "git clean": "n/dry-run e/exclude=",
  "git commit":
    "n/no-verify a/all F/file= t/template= s/signoff e/edit p/patch amend date= fixup= trailer= no-gpg-sign",
  "git log|show|diff|grep": "e= S= G= n= format= pretty=",
  "git merge|pull|rebase|cherry-pick": "s/strategy= X/strategy-option= r/rebase i/interactive x/exec= no-verify",
  "git prune|reflog|rm|mv": "n/dry-run",
  "git push": "d/delete n/dry-run u/set-upstream o/push-option= repo= mirror prune force-with-lease no-verify tags",
  "git reset": "hard",
  "git restore": "S/staged W/worktree s/source=",
  "git stash": "u/include-untracked a/all",
  "git tag": "d/delete a/annotate F/file=",
  "git worktree": "b= B= reason=",
  gh: "R/repo= t/title= b/body= n/notes= X/method= H/header= F/field= f/raw-field= q/jq= S/search= y/yes",
  npm: `${packageManager} w/workspace= p/package= c/call=`,
  npx: `${packageManager} w/workspace= p/package= c/call=`,
  "pnpm|yarn|bun|bunx|pnpx": `${packageManager} r/recursive F/filter= C/dir= p/package=`,
  cargo: "p/package= Z= manifest-path= registry= token= n/dry-run",
  "uv|uvx|pipx|poetry|conda": "with= from= spec= p/python= project= directory= env-file= group= extra= n/name=",
  python: "m= c= W= X=",
  "node|ruby|php": "e/eval= p/print= r/require= d= import=",
  "docker|podman|nerdctl": "H/host= c/context= config= l/log-level= f/force a/all v/volumes",
  "docker|podman|nerdctl compose": "f/file= p/project-name= profile= env-file= project-directory=",
  "docker-compose|podman-compose": "f/file= p/project-name= profile= env-file= project-directory= v/volumes",
  "docker|podman|nerdctl|docker-compose|podman-compose exec|run": `${container} v/volume= p/publish= name= network= entrypoint= platform= mount=`,
  "docker|podman|nerdctl compose exec|run": `${container} v/volume= name= entrypoint=`,
  "kubectl|oc": `${cluster} f/filename= k/kustomize= c/container=`,
  helm: `${cluster} f/values=`,
  pulumi: "s/stack= C/cwd= m/message= y/yes",
  "aws|gcloud|az": "profile= region= endpoint-url= output= project= query=",
  "psql|pgcli": "c/command= d/dbname= h/host= p/port= U/username= f/file= v/variable=",
  "mysql|mariadb|mycli|mysqladmin": "e/execute= D/database= h/host= P/port= u/user= f/force",
  "redis-cli|valkey-cli": "h= p= n= a= u=",
  rsync: "n/dry-run e/rsh= f/filter= exclude= include= exclude-from=",
  shred: "n/iterations= s/size=",
  "sed|perl": "e/expression= f/file= i/in-place I= M=",
  "grep|egrep|fgrep|rg":
    "e/regexp= f/file= A/after-context= B/before-context= C/context= m/max-count= g/glob= include= exclude= exclude-dir= r/recursive R/recursive c/count q/quiet o/only-matching v/invert-match",
  cut: "d/delimiter= f/fields= c/characters= b/bytes=",
  "head|tail": "n/lines= c/bytes=",
  awk: "F= v= f/file=",
  diff: "q/brief x/exclude= r/recursive",
  "cp|mv|ln|install": "t/target-directory= T/no-target-directory m/mode= r/recursive R/recursive f/force",
  "touch|truncate": "r/reference= d/date= t= s/size=",
  "curl|sort": "o/output= X/request= H/header= d/data= k/insecure",
  wget: "O/output-document=",
  "sh|bash|zsh|dash|ksh|ash": "o= O= rcfile= init-file=",
  "sudo|doas": "u/user= g/group= h/host= p/prompt= C= D/chdir= R= T= U=",
  "su|flock": "c/command= s/shell= w/timeout=",
  script: "c/command=",
  parallel: "j/jobs= n/max-args= halt= joblog= timeout=",
  ssh: "b= c= D= E= F= i= J= l= L= o= p= R= S= W=",
  env: "u/unset= C/chdir= S/split-string=",
  exec: "a=",
  "nice|ionice|watch": "n/adjustment= c= interval=",
  time: "f/format= o/output=",
  "timeout|gtimeout": "s/signal= k/kill-after=",
  stdbuf: "i= o= e=",
  "dotenv|dotenvx|env-cmd|heroku": "e= f= v= a/app=",
  xargs: "I= J= n/max-args= P/max-procs= L= s= d/delimiter= a/arg-file= E="
}

/** The options that are assumed for a program that is not in the table. */
export const usualOptions = "f/force r/recursive R/recursive g/global y/yes"

/** These programs write long options with one dash, so `-destroy` is one option and not seven. */
export const singleDashPrograms: ReadonlyArray<string> = ["terraform", "tofu", "terragrunt", "find", "go", "sqlite3"]

import { generateKeyPairSync } from "node:crypto"
import { expect, it } from "vitest"
import { secretsIn } from "../../../../src/internal/engine/secrets/values.js"

const found = (text: string) => [...secretsIn(text).keys()].sort()

it.each([
  ["API_KEY=kq81Zr0pLm", ["kq81Zr0pLm"]],
  ["export DB_PASSWORD = 'tr0ub4dor &3' # the main one", ["tr0ub4dor &3"]],
  ['SESSION_SECRET="with \\"quotes\\" inside"', ['with "quotes" inside', 'with \\"quotes\\" inside']],
  ["JWT_SECRET=correct-horse-battery # rotate", ["correct-horse-battery"]],
  ["SMTP_PASS=hunter2", ["hunter2"]],
  ["SMTP_PASS=pa#ss,wörd!", ["pa#ss,wörd!"]],
  ["PASSWORD=$ecret4Me", ["$ecret4Me"]],
  ["SECRET_KEY_BASE=lowercaseonlyvalue", ["lowercaseonlyvalue"]],
  ["STRIPE_KEY=made-up-value-42", ["made-up-value-42"]],
  ["# OLD_TOKEN=retired-9911", ["retired-9911"]],
  ["UPSTREAM=a8Fk2Lq9/Zx7+Vb3Nm1==", ["a8Fk2Lq9/Zx7+Vb3Nm1=="]],
  [`AWS_ACCESS_KEY_ID=AKIA${"QWERTY".repeat(2)}ZZZZ`, [`AKIA${"QWERTY".repeat(2)}ZZZZ`]],
  ['SIGNING_KEY="first line 1\nsecond line 2"\nPORT=80', ["first line 1", "second line 2"]],
  ['BROKEN="never closed\nTOKEN="still-found-1"', ["still-found-1"]],
  ["DATABASE_URL=postgres://shop:p%40ss-w0rd@db.internal:5432/shop", ["p%40ss-w0rd", "p@ss-w0rd"]],
  ["REDIS_URL=redis://:cache-pw-77@localhost:6379", ["cache-pw-77"]],
  ["HOOK_URL=https://hooks.example.test/T1/x7Kq2Lm9Rv4Tz8Kp", ["x7Kq2Lm9Rv4Tz8Kp"]],
  ["FEED=https://example.test/a?format=json&api_key=feed-key-55", ["feed-key-55"]],
  ["CONNECTION=Server=db;User Id=sa;Password=Sql-pw-2024;", ["Sql-pw-2024"]],
  [
    '{"type":"service_account","client":{"clientSecret":"json-value-1"},"keys":["b7Nq2Xw9Lk4Pz8"]}',
    ["b7Nq2Xw9Lk4Pz8", "json-value-1"]
  ],
  ["db:\n  host: db.internal\n  password: yaml-value-1\n  - token: 'yaml-value-2'", ["yaml-value-1", "yaml-value-2"]],
  ["[default]\nregion = eu-west-1\naws_secret_access_key = ini/Value+1", ["ini/Value+1"]],
  ["//registry.example.test/:_authToken=npmrc-value-1", ["npmrc-value-1"]],
  ["machine example.test\n  login me password netrc-value", ["netrc-value"]],
  ["DB_PASSWORD=2024summer", ["2024summer"]],
  ["DB_PASSWORD=[x9!kLm2q", ["[x9!kLm2q"]],
  ["DBPASS=joined-name-1", ["joined-name-1"]],
  ["PASSWORD_DB=other-order-1", ["other-order-1"]],
  ["CLÉ_SECRET=accented-name-1", ["accented-name-1"]],
  ['declare -x PASSWORD="from-export-1"', ["from-export-1"]],
  ["PASSWORD=cut-here-1#old", ["cut-here-1", "cut-here-1#old"]],
  ["URL=${DB_PASSWORD:-fallback-1}", ["fallback-1"]],
  ["AUTH_CODE=mid-name-77\nREDIS_AUTH=sunshine", ["mid-name-77", "sunshine"]],
  ["VAULT_SECRET_ID=3f2b8c1e-9a4d-4e7b", ["3f2b8c1e-9a4d-4e7b"]],
  ["AUTH_HEADER=Bearer x7Kq2Lm9Rv4Tz8Kp", ["Bearer x7Kq2Lm9Rv4Tz8Kp", "x7Kq2Lm9Rv4Tz8Kp"]],
  ["APP_KEYS=a8Fk2Lq9Zx7V,b7Nq2Xw9Lk4P", ["a8Fk2Lq9Zx7V", "a8Fk2Lq9Zx7V,b7Nq2Xw9Lk4P", "b7Nq2Xw9Lk4P"]],
  ["VITE_LLM_KEY=sk-x7Kq2Lm9Rv4Tz8Kp", ["sk-x7Kq2Lm9Rv4Tz8Kp"]],
  ["DATABASE_URL=postgres://shop:raw@sign-1@db/shop?owner=me@example.test", ["raw@sign-1"]],
  ["BROKERS=amqp://a:first-pw-1@one,amqp://b:second-pw-2@two", ["first-pw-1", "second-pw-2"]],
  ["SMTP_URL=smtp://me@example.test:mail-pw-1@smtp.example.test:587", ["mail-pw-1"]],
  ["DSN=shop:driver-pw-1@tcp(localhost:3306)/shop", ["driver-pw-1"]],
  ["a-bare-token\n", ["a-bare-token"]],
  ["YmFyZSB0b2tlbg==\n", ["YmFyZSB0b2tlbg=="]]
])("finds the secret in %j, however the file is saved", (text, secrets) => {
  for (const saved of [text, `\uFEFF${text.replaceAll("\n", "\r\n")}\r\n`, `${text.trimEnd()}  \n\n`])
    expect(found(saved)).toEqual(secrets)
})

it("takes no ordinary setting for a secret", () => {
  const settings = `# Settings for local development, see https://example.test/docs/configuration
# Auth: Google OAuth
NODE_ENV=development
HOST=localhost
PORT=3000
DEBUG=true
APP_NAME="My Shop 2024"
API_URL=https://api.example.test/v1/orders
SUPABASE_URL=https://ab12cd34ef56gh78.example.test
AUTH_URL=http://localhost:3000/api/auth
CALLBACK=http://localhost:3000/u/me@example.test
DATABASE_URL=postgres://postgres:postgres@localhost:5432/shop_development
QUEUE_URL=amqp://shopfront:shopfront@localhost
OTHER_URL=mysql://root:\${DB_PASSWORD}@db/shop
DB_USER=warehouse
DB_PASSWORD=warehouse
POSTGRES_PASSWORD=password
ADMIN_PASSWORD=admin123
JWT_SECRET=dev-secret
API_KEY=
OTHER_API_KEY=your-api-key-here
THIRD_TOKEN=<paste it>
SECRET=changeme
TOKEN=$OTHER_TOKEN
TOKEN_TTL=86400000
JWT_EXPIRES_IN=30days
MAX_TOKENS=4096
AUTH_PROVIDER=keycloak-oidc
AUTH_ENABLED=false
PRIVATE_KEY_PATH=./certs/server.pem
GOOGLE_APPLICATION_CREDENTIALS=/etc/keys/service.json
CREDENTIALS=config/service-account.json
SORT_KEY=created_at
CACHE_KEY_PREFIX=shop-v2
NEXT_PUBLIC_MAPS_KEY=a8Fk2Lq9Zx7Vb3Nm1
STRIPE_PUBLISHABLE_KEY=pk_test_b8Fk2Lq9Zx7Vb3Nm1
TENANT_ID=3f2b8c1e-9a4d-4e7b-b6c5-1d2e3f4a5b6c
GIT_SHA=9fceb02d0ae598e95dc970b74767f19372d61af8
LLM=vendor-3-5-large-20241022
S3_BUCKET=shop-uploads-2024
FEATURES=newCheckoutFlow,darkModeToggle
ADMIN=ops@example.test
TZ=America/Los_Angeles
NODE_OPTIONS=--max-old-space-size=4096
AUTH_ROLE=authenticated
AUTH_REALM=internal
AUTH_SERVER=localhost:8080
AUTH0_CONNECTION=Username-Password-Authentication
TOKEN_STORAGE=localStorage
TOKEN_ENCODING=cl100k_base
REFRESH_TOKEN_MAX_AGE=2592000000
PASSWORD_POLICY=standard
CACHE_BYPASS=sometimes
RABBITMQ_PASS=rabbitmq
LOCAL_API_KEY=not-needed
FIREBASE_CREDENTIALS=serviceAccountKey.json
SSH_KEY=/Users/Me/.ssh/id_ed25519
SECRETS=["a", "b"]
VITE_MAPS_KEY=AIzaQwertyQwertyQwerty
ARCH=x86_64-unknown-linux-gnu
`
  expect([found(settings), found("API_KEY=\n"), found("")]).toEqual([[], [], []])
})

it("finds each line of a private key, wherever it is kept, and none of a public one", () => {
  const { privateKey, publicKey } = generateKeyPairSync("ec", {
    namedCurve: "P-256",
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
    publicKeyEncoding: { type: "spki", format: "pem" }
  })
  const lines = privateKey.split("\n").slice(1, -2).sort()
  const files = [
    privateKey + publicKey,
    privateKey.replaceAll("\n", "\r\n"),
    `KEY="${privateKey}"`,
    JSON.stringify({ key: privateKey })
  ]
  expect([...files, publicKey].map(found)).toEqual([...files.map(() => lines), []])
})

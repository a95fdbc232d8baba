package migrate

import (
	"slices"
	"strings"
	"testing"

	"pentect/internal/dotenv"
)

// secretsOf judges a comment, whose lines are parted by "|", above a password.
func secretsOf(t *testing.T, text string) (secrets []string) {
	t.Helper()
	file, err := dotenv.Scan([]byte("# "+strings.ReplaceAll(text, "|", "\n# ")+"\nDB_PASSWORD=x\n"), "f")
	if err != nil {
		t.Fatal(err)
	}
	s := source{file: file}
	s.judgeComments()
	for _, c := range s.comments {
		secrets = append(secrets, c.secrets...)
	}
	return slices.Compact(secrets)
}

func TestCommentsThatMayHaveASecret(t *testing.T) {
	for text := range strings.SplitSeq(`2FA backup codes: 48219937 11204456
PIN 482199
PIN: 4821
the door code is 4821
admin login is admin / changeme
recovery code 4821-9937-1120
recovery codes:|k3f9a-b2x7q
prod db password: Tr0ub4dor&3
root password: hunter2
root password sunshine
dashboard login bob@shop.test / Winter2024!
bob@shop.test / sunshine
login: bob/sunshine
log in with bob:sunshine
root: toor
Grafana is admin / admin
password: john.smith
password: postgres16
PIN: 4800
DB_PASSWORD=sunshine
export DB_PASSWORD="sun shine"
old one was DB_PASSWORD=wonderful
password = sunshine
prod password -> p@ss!
pw:sunshine
user: bob, pass: sunshine
the password is opensesame
the password is|opensesame
Password for staging: butterfly (ask Sam first)
password (prod): wicked
password is sunshine for now
the password was changed to sunshine
passphrase: correct horse battery staple
use sunshine as the admin password
API key: banana
secret is "open sesame"
old: opensesame
was opensesame until May
Summer2024
48219937 11204456
4821 9937 1120 5512
DATABASE_URL=postgres://app:sunshine@db/shop
prod is at redis://:sunshine@cache:6379
DSN="host=db password=sunshine"
backup: qwxzvbnmlkjhgfds
backup is deadbeefcafebabedeadbeefcafebabe
Passwort: sonnenschein
mot de passe : tournesol
contraseña: girasoles
пароль: solnyshko
密码：xiangrikui
GOOGLE_CREDENTIALS={"type":"service_account","private_key":"k9Xq2Lm7Vb4Nc8Rz1Wp5Hd3Jf6Gs0Y"}
GOOGLE_CREDENTIALS='{"type":"service_account","private_key":"k9Xq2Lm7Vb4Nc8Rz1Wp5Hd3Jf6Gs0Y"}'
API_KEYS=["k9Xq2Lm7Vb4Nc8Rz","1Wp5Hd3Jf6Gs0Yab"]
API_TOKEN=${CI_TOKEN:-k9Xq2Lm7Vb4Nc8Rz1Wp5Hd3J}
DB_PASSWORD=${CI_PASSWORD:-sunshine}
DB_PASSWORD={sunshine}
API_TOKEN=<k9Xq2Lm7Vb4N>
API_TOKEN={{k9Xq2Lm7Vb4N}}
API_TOKEN=k9Xq2Lm7Vb4Nxxx
DB_PASSWORD=sunshine...
DB_PASSWORD=your-sunshine
vault = velvet-otter-canyon-lamp
DATABASE_URL=postgres://app:${CI_PASSWORD:-sunshine}@db/shop
API_URL=https://shop.test/?token=letmein
router,http://192.168.1.1,admin,Pa55word-6221!
https://hooks.example.test/services/T0a1B2c3D4/x9Y8z7W6v5U4t3S2r1Q0`, "\n") {
		if len(secretsOf(t, text)) == 0 {
			t.Errorf("found nothing in %q", text)
		}
	}
}

func TestEachLineOfAPrivateKeyIsASecret(t *testing.T) {
	const first, second = "k9Xq2Lm7Vb4Nc8Rz1Wp5Hd3Jf6Gs0Y+xxx", "1Wp5Hd3Jf6Gs0Yab/k9Xq2Lm7Vb4Nc8R=="
	const kind = "PRIVATE KEY-----"
	secrets := secretsOf(t, `SIGNING_KEY="-----BEGIN `+kind+"|"+first+"|"+second+"|-----END "+kind+`"`)
	if !slices.Contains(secrets, first) || !slices.Contains(secrets, second) {
		t.Errorf("found only %q", secrets)
	}
}

func TestDoubtfulComments(t *testing.T) {
	for text, want := range map[string]bool{
		"prod db: opensesame":          true,
		"--- alice: opensesame ---":    true,
		"the spare one is opensesame":  true,
		"Zugang ist sonnenschein":      true,
		"备用：xiangrikui":                true,
		"see backup2024.txt for it":    true,
		"Where it listens":             false,
		"Docs: https://shop.test/keys": false,
	} {
		if got := (comment{text: []byte(text)}).isDoubtful(); got != want {
			t.Errorf("%q: doubtful is %v", text, got)
		}
	}
}

func TestOrdinaryComments(t *testing.T) {
	for text := range strings.SplitSeq(`From the Stripe dashboard: https://dashboard.stripe.com/test/apikeys
CHANGE THESE SECRETS BEFORE YOU DEPLOY
The password is optional
The token is rotated monthly, ask Sam
Password: at least 12 characters
Password for the local database
Leave the password blank for peer authentication
Password Reset
Enable password authentication
Password hashing driver: argon2id
Key type: ed25519
The key must be 32 bytes for AES256, base64url encoded
Generate a key with: openssl rand -base64 32
Generate one with this:|bin/rails secret
API key: see 1Password
The password is in 1Password
Token lifetime in seconds (default: 3600)
Token expiry: 15m
Upload limit in bytes, default 10485760
Retention is two days (172800).
Default: info
Options: debug, info, warn
default user is postgres
Social login: Google / GitHub
Login / signup settings
Format: user:password
SMTP user/password
Format: postgres://USER:PASSWORD@HOST:5432/DB
Roles: admin / editor
Works with Office365 and smtp.office365.com
Dates are ISO8601, as in 2024-05-01T10:00:00Z
Key rotated on 2024-05-01
Secret key: STRIPE_SECRET_KEY
The private key is at ./certs/dev.pem
If you have 2FA enabled, you need an App Password.
@see https://support.example.test/accounts/answer/185833
See issue #123456 and RFC 6238
Country code, such as 49
Secrets:|Never commit them
Set DEBUG=true to log each query
debug = log each query
Datenbankverbindung für die Entwicklungsumgebung
Passwort: siehe Tresor
GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxx
OPENAI_API_KEY=sk-...
DB_PASSWORD=[YOUR-PASSWORD]
DATABASE_URL=postgres://app@localhost/shop
DB_HOST=127.0.0.1
DB_PASSWORD=
DB_USERNAME=root
REDIS_PASSWORD=null
APP_MAINTENANCE_STORE=database
PHP_CLI_SERVER_WORKERS=4
CACHE_PREFIX=
MAIL_FROM_NAME="${APP_NAME}"
MAIL_PASSWORD='<gmail_app_password>'
OPENAI_API_KEY=your-api-key-here
STRIPE_KEY=sk_test_xxx
DB_PASSWORD=op://Dev/shop/password
DATABASE_URL="postgresql://postgres:@localhost:5450/shop"
DATABASE_URL="sqlite:///%kernel.project_dir%/var/data.db"
DATABASE_URL=postgres://app:${DB_PASSWORD}@db/shop?sslmode=disable
NEXTAUTH_URL='http://localhost:3000'
COMPOSE_FILE=compose.yml:compose.dev.yml
AWS_REGION=ap-northeast-1`, "\n") {
		if secrets := secretsOf(t, text); len(secrets) > 0 {
			t.Errorf("found %q in %q", secrets, text)
		}
	}
}

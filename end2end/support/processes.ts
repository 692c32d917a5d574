/** The real server, and a real Redis, PostgreSQL and nginx, each in a folder of its own. */

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";

import { createClient } from "@redis/client";

export const ROOT = resolve(import.meta.dirname, "../..");
const BINARY = resolve(ROOT, process.env.RANKING_LAB_BIN ?? "target/debug/ranking-lab");

/** A developer's own settings must not point a test at their store. */
const CLEAN_ENV = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("RANKING_LAB_")));

function announced(child: ChildProcess, pattern: RegExp): Promise<string> {
  return new Promise((resolve, reject) => {
    let output = "";
    const read = (chunk: Buffer): void => {
      output += chunk.toString();
      const match = pattern.exec(output);
      if (match) resolve(match[0]);
    };
    child.stdout?.on("data", read);
    child.stderr?.on("data", read);
    child.on("error", reject);
    child.on("close", () => reject(new Error(`${child.spawnfile} ended before it was ready:\n${output}`)));
  });
}

async function end(child: ChildProcess | undefined, signal: NodeJS.Signals): Promise<void> {
  if (child?.kill(signal)) await once(child, "exit");
}

export class Redis {
  private readonly folder = mkdtempSync(join(tmpdir(), "redis-"));
  private readonly socket = join(this.folder, "socket");
  private child?: ChildProcess;
  readonly url = `unix://${this.socket}`;

  async start(): Promise<void> {
    this.child = spawn("redis-server", ["--port", "0", "--unixsocket", this.socket, "--save", ""], { cwd: this.folder });
    await announced(this.child, /ready to accept connections/i);
  }

  async stop(): Promise<void> {
    await end(this.child, "SIGKILL");
  }

  async dispose(): Promise<void> {
    await this.stop();
    rmSync(this.folder, { recursive: true });
  }

  /** Writes to a sorted set, as another program would. */
  async add(key: string, value: string): Promise<void> {
    const client = await createClient({ socket: { path: this.socket, tls: false } }).connect();
    await client.zAdd(key, { value, score: 1 });
    client.destroy();
  }

  /** The best `count` members of a sorted set, with their scores. */
  async top(key: string, count: number): Promise<[string, number][]> {
    const client = await createClient({ socket: { path: this.socket, tls: false } }).connect();
    try {
      const members = await client.zRangeWithScores(key, 0, count - 1, { REV: true });
      return members.map(({ value, score }) => [value, score]);
    } finally {
      client.destroy();
    }
  }
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

export class Postgres {
  private readonly folder = mkdtempSync(join(tmpdir(), "postgres-"));
  private child?: ChildProcess;
  url = "";

  /** Debian keeps PostgreSQL's programs off the `PATH`. */
  private static program(name: string): string {
    const versions = existsSync("/usr/lib/postgresql") ? readdirSync("/usr/lib/postgresql").sort().reverse() : [];
    return versions.map((version) => `/usr/lib/postgresql/${version}/bin/${name}`).find((path) => existsSync(path)) ?? name;
  }

  async start(): Promise<void> {
    // PostgreSQL refuses to run as root.
    const user = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined;
    if (user) chownSync(this.folder, user.uid, user.gid);
    const options = { cwd: this.folder, ...user };
    await promisify(execFile)(Postgres.program("initdb"), ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"], options);
    const port = String(await freePort());
    this.child = spawn(Postgres.program("postgres"), ["-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""], options);
    await announced(this.child, /ready to accept connections/);
    this.url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  }

  async dispose(): Promise<void> {
    await end(this.child, "SIGINT");
    rmSync(this.folder, { recursive: true });
  }
}

export class Nginx {
  static readonly credentials = { username: "shop", password: "front-door" };
  private readonly folder = mkdtempSync(join(tmpdir(), "nginx-"));
  private child?: ChildProcess;
  url = "";

  /** Chooses an address with TLS and makes its certificate, before the instances need to know it. */
  async useTls(): Promise<void> {
    const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -days 1 -keyout key.pem -out certificate.pem";
    await promisify(execFile)("openssl", request.split(" "), { cwd: this.folder });
    this.url = `https://127.0.0.1:${await freePort()}`;
  }

  /** Hands requests to `upstreams` in turn. `directives` may name the password file `users`. */
  async start(upstreams: string[], directives = ""): Promise<void> {
    this.url ||= `http://127.0.0.1:${await freePort()}`;
    const { host, protocol } = new URL(this.url);
    const listen = protocol === "https:" ? `${host} ssl; ssl_certificate certificate.pem; ssl_certificate_key key.pem` : host;
    const servers = upstreams.map((url) => `server ${new URL(url).host};`);
    await this.run(`upstream lab { ${servers.join(" ")} } server { listen ${listen}; location / {
      proxy_pass http://lab; proxy_http_version 1.1; proxy_set_header Host $http_host;
      proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection; ${directives}
    } }`);
  }

  /** Runs the manual's configuration, after `useTls`, with only its addresses and paths changed. */
  async startAsDocumented(upstream: string): Promise<void> {
    const documented = readFileSync(new URL("../../docs/nginx.conf", import.meta.url), "utf8");
    const addressed = documented.replace("127.0.0.1:3000", new URL(upstream).host).replace("443", new URL(this.url).host);
    await this.run(addressed.replaceAll("/etc/ssl/lab.shop.example/", ""));
  }

  private async run(site: string): Promise<void> {
    const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
    const configuration = `daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}
      http { access_log off; ${temporary.join(" ")}\n${site} }`;
    writeFileSync(join(this.folder, "nginx.conf"), configuration);
    writeFileSync(join(this.folder, "users"), `${Nginx.credentials.username}:{PLAIN}${Nginx.credentials.password}\n`);
    const env = { PATH: `${process.env.PATH}:/usr/sbin` };
    this.child = spawn("nginx", ["-e", "stderr", "-p", this.folder, "-c", "nginx.conf"], { env });
    await announced(this.child, /event method/);
  }

  async dispose(): Promise<void> {
    await end(this.child, "SIGKILL");
    rmSync(this.folder, { recursive: true });
  }
}

export class Server {
  readonly folder = mkdtempSync(join(tmpdir(), "ranking-lab-"));
  readonly data = join(this.folder, "data");
  readonly key: string = randomUUID();
  readonly redis = new Redis();
  /** Like `http://127.0.0.1:41234`, once started. A restart keeps it. */
  url = "";
  zone = "Europe/London";
  /** Further variables, for the server and the other subcommands. */
  settings: NodeJS.ProcessEnv = {};
  private child?: ChildProcess;

  private environment(): NodeJS.ProcessEnv {
    return {
      ...CLEAN_ENV,
      RANKING_LAB_DATA: this.data,
      RANKING_LAB_TIMEZONE: this.zone,
      RANKING_LAB_ADMIN_KEY: this.key,
      RANKING_LAB_REDIS_URL: this.redis.url,
      ...this.settings,
    };
  }

  /** Runs another subcommand on this server's store, and returns its standard output. */
  async run(...args: string[]): Promise<string> {
    return (await promisify(execFile)(BINARY, args, { env: this.environment() })).stdout;
  }

  /** Runs a shell script in which `ranking-lab` works on this server's store, and returns its standard output. */
  async shell(script: string, variables: NodeJS.ProcessEnv = {}): Promise<string> {
    const env = { ...this.environment(), ...variables, PATH: `${dirname(BINARY)}:${process.env.PATH}` };
    return (await promisify(execFile)("sh", ["-ec", script], { env, cwd: join(ROOT, "end2end") })).stdout;
  }

  /** Changes the store behind the server's back, and stays connected for `seconds`. */
  async sql(statements: string, seconds = 0): Promise<void> {
    const script = `import sqlite3, sys, time; store = sqlite3.connect(sys.argv[1]); store.executescript(sys.argv[2]); time.sleep(${seconds})`;
    await promisify(execFile)("python3", ["-c", script, join(this.data, "store.sqlite"), statements]);
  }

  async importCsv(text: string, ...args: string[]): Promise<void> {
    const file = join(this.folder, `${randomUUID()}.csv`);
    writeFileSync(file, text);
    await this.run("import", file, ...args);
  }

  async start(args: string[] = [], env: NodeJS.ProcessEnv = {}): Promise<void> {
    const address = this.url === "" ? "127.0.0.1:0" : new URL(this.url).host;
    this.child = spawn(BINARY, ["serve", "--addr", address, ...args], { env: { ...this.environment(), ...env } });
    this.url = await announced(this.child, /http:\/\/127\.0\.0\.1:\d+(?=\D)/);
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    await end(this.child, signal);
  }

  async dispose(): Promise<void> {
    await this.stop();
    await this.redis.dispose();
    rmSync(this.folder, { recursive: true });
  }
}

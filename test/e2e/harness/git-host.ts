import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Serves a local repository over Git's smart HTTP protocol, as a host that sends webhooks would. */
export async function serveRepository(folder: string) {
  const server = createServer((request, response) => {
    const advertises = request.method === 'GET';
    response.setHeader('content-type', `application/x-git-upload-pack-${advertises ? 'advertisement' : 'result'}`);
    if (advertises) response.write('001e# service=git-upload-pack\n0000');
    const git = spawn('git', ['upload-pack', '--stateless-rpc', ...(advertises ? ['--advertise-refs'] : []), folder]);
    if (!advertises) request.pipe(git.stdin);
    git.stdout.pipe(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/team/shop`;
  return { url, stop: () => server.close().closeAllConnections() };
}

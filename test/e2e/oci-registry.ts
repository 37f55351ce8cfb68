import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const MANIFEST = 'application/vnd.oci.image.manifest.v1+json';

/** A registry on loopback. An artifact's only layer is `archive`, a .tar.gz. Every tag names the one that was published last. */
export async function startRegistry(archive: Buffer, annotations: Record<string, string> = {}) {
  const blobs = new Map<string, { mediaType: string; content: Buffer }>();
  const stored = (mediaType: string, content: Buffer) => {
    const digest = `sha256:${createHash('sha256').update(content).digest('hex')}`;
    blobs.set(digest, { mediaType, content });
    return { mediaType, digest, size: content.length };
  };
  const config = stored('application/vnd.oci.image.config.v1+json', Buffer.from('{}'));
  let tagged = '';
  const publish = (layer: Buffer) => {
    const layers = [stored('application/vnd.oci.image.layer.v1.tar+gzip', layer)];
    const manifest = { schemaVersion: 2, mediaType: MANIFEST, config, layers, annotations };
    return (tagged = stored(MANIFEST, Buffer.from(JSON.stringify(manifest))).digest);
  };
  const digest = publish(archive);
  const server = createServer(({ url }, response) => {
    const reference = url.split('/').at(-1);
    const wanted = url.includes('/manifests/') && !reference.startsWith('sha256:') ? tagged : reference;
    const { mediaType, content } = blobs.get(wanted) ?? {};
    if (!content) return response.writeHead(404).end();
    const type = mediaType === MANIFEST ? MANIFEST : 'application/octet-stream';
    response.writeHead(200, {
      'content-type': type,
      'content-length': content.length,
      'docker-content-digest': wanted,
    });
    response.end(content);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `oci://127.0.0.1:${(server.address() as AddressInfo).port}/shop`;
  return { url, digest, publish, stop: () => server.close().closeAllConnections() };
}

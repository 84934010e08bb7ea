// Runs oidc-provider on loopback: node provider.cjs PORT CERTIFICATE KEY CLIENT_SECRET
const { readFileSync } = require('node:fs');
const https = require('node:https');
const installed = require('node:module').createRequire(`${process.execPath}/../../lib/`);
const { Provider } = installed('oidc-provider');

const [port, certificate, key, secret] = process.argv.slice(2);
const forPeople = (id) => ({
  client_id: id,
  application_type: 'native',
  token_endpoint_auth_method: 'none',
  // For a native client, this matches any port.
  redirect_uris: ['http://127.0.0.1/callback'],
  grant_types: ['authorization_code', 'refresh_token', 'urn:ietf:params:oauth:grant-type:device_code'],
});
const provider = new Provider(`https://127.0.0.1:${port}`, {
  clients: [
    forPeople('kubernetes'),
    forPeople('wiki'),
    {
      client_id: 'confidential',
      client_secret: secret,
      grant_types: ['client_credentials'],
      redirect_uris: [],
      response_types: [],
    },
  ],
  claims: { openid: ['sub'], email: ['email', 'email_verified'], groups: ['groups'] },
  conformIdTokenClaims: false,
  findAccount: (_, id) => ({
    accountId: id,
    claims: () => ({
      sub: id,
      email: `${id}@lab.test`,
      email_verified: id !== 'unverified',
      groups: ['platform'],
    }),
  }),
  features: {
    clientCredentials: { enabled: true },
    deviceFlow: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: (_, audience) => ({ audience, scope: '', accessTokenFormat: 'jwt' }),
    },
  },
  ttl: { IdToken: 300 },
});
https
  .createServer({ cert: readFileSync(certificate), key: readFileSync(key) }, provider.callback())
  .listen(Number(port), '127.0.0.1');

// Signs in to oidc-provider in Chromium, and prints the last page's text:
// node browser.cjs CHROMIUM ADDRESS USER [DEVICE_CODE]
const installed = require('node:module').createRequire(`${process.execPath}/../../lib/`);
const { chromium } = installed('playwright-core');

const [executablePath, address, user, deviceCode] = process.argv.slice(2);
(async () => {
  const browser = await chromium.launch({
    executablePath,
    // Nothing may leave loopback, and the provider's pages ask for a font.
    args: [
      '--proxy-server=http://127.0.0.1:9',
      '--proxy-bypass-list=127.0.0.1',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  page.setDefaultTimeout(120_000);
  const press = (name) => Promise.all([page.waitForEvent('load'), page.getByRole('button', { name }).click()]);
  await page.goto(address);
  if (deviceCode) {
    await page.fill('[name=user_code]', deviceCode);
    await press('Continue');
    await press('Continue');
  }
  await page.fill('[name=login]', user);
  await page.fill('[name=password]', 'anything');
  await press('Sign-in');
  await press('Continue');
  console.log(await page.innerText('body'));
  await browser.close();
})();

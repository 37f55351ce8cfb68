/**
 * Runs in the browser, and stands in for Argo CD's UI, which can't be installed without its image. It has that UI's
 * globals, and calls an extension's components with the same props. `?extension=ID` opens a flyout, as it does there.
 */
import React from 'react';
import { mount } from 'mount';

const { createElement: h, useEffect, useState } = React;
const items = [];
const tabs = [];
Object.assign(window, {
  React,
  extensionsAPI: {
    registerStatusPanelExtension: (component, title, id, flyout) => items.push({ component, title, id, flyout }),
    registerResourceExtension: (component, group, kind, title) => tabs.push({ component, group, kind, title }),
  },
});

// A shortcut that takes its key unless a field has the focus.
document.addEventListener(
  'keydown',
  (event) => event.key === '/' && !event.target.matches('input') && event.preventDefault(),
);

const [kind, namespace, name] = location.pathname.split('/').slice(-3);

function App() {
  const [object, setObject] = useState();
  const [isDark, setDark] = useState(false);
  const [renders, setRenders] = useState(0);
  useEffect(() => {
    const query = kind === 'applications' ? 'appNamespace' : 'appsetNamespace';
    void fetch(`api/v1/${kind}/${name}?${query}=${namespace}`).then(async (answer) => setObject(await answer.json()));
  }, [renders]);
  return h(
    'div',
    { className: isDark ? 'theme-dark' : 'theme-light' },
    h(
      'div',
      { className: 'bar' },
      h('h1', null, name),
      h('button', { onClick: () => setRenders(renders + 1) }, 'Refresh'),
      h('button', { onClick: () => setDark(!isDark) }, 'Switch theme'),
    ),
    object && h(kind === 'applications' ? ApplicationPage : SetPage, { object }),
  );
}

function ApplicationPage({ object: application }) {
  const [opened, open] = useState(new URLSearchParams(location.search).get('extension'));
  const flyout = items.find(({ id }) => id === opened)?.flyout;
  const own = (label, value) => h('div', { className: 'own' }, h('label', null, label), h('div', null, value));
  return h(
    React.Fragment,
    null,
    h(
      'div',
      { className: 'status-panel' },
      own('APP HEALTH', application.status?.health?.status),
      own('SYNC STATUS', application.status?.sync?.status),
      items.map(({ component, id }) => h(component, { key: id, application, openFlyout: () => open(id) })),
    ),
    flyout &&
      h(
        'div',
        { className: 'sliding-panel' },
        h('button', { 'aria-label': 'Close the panel', onClick: () => open(null) }, '×'),
        h(flyout, { application, tree: { nodes: [] } }),
      ),
  );
}

function SetPage({ object }) {
  const tab = tabs.find((one) => one.group === 'argoproj.io' && one.kind === 'ApplicationSet');
  const props = { resource: object, application: object, tree: { nodes: [] } };
  return h('div', { className: 'sliding-panel' }, h('h2', null, tab.title), h(tab.component, props));
}

// The extensions' script is deferred, so it has run by then.
addEventListener('DOMContentLoaded', () => mount(h(App), document.getElementById('app')));

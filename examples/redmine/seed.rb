# Made-up data for a small web shop.
Redmine::DefaultData::Loader.load('en')
Setting.rest_api_enabled = '1'
Setting.notified_events = []
admin = User.current = User.find_by_login('admin')
admin.update_columns(must_change_passwd: false)

storefront, warehouse = %w[Storefront Warehouse].map do |name|
  Project.create!(name: name, identifier: name.downcase, enabled_module_names: %w[issue_tracking time_tracking])
end

users = ['Ada Lind', 'Ben Okafor', 'Chloe Marsh', 'Dana Ruiz', 'Emil Novak'].to_h do |name|
  first, last = name.split
  [first, User.create!(login: first.downcase, firstname: first, lastname: last, mail: "#{first.downcase}@example.test")]
end
developer = Role.find_by_name('Developer')
users.each_value { |user| Member.create!(project: storefront, principal: user, roles: [developer]) }
users.values_at('Ada', 'Ben', 'Emil').each { |user| Member.create!(project: warehouse, principal: user, roles: [developer]) }

categories = %w[Checkout Catalogue Billing Accounts].to_h { |name| [name, storefront.issue_categories.create!(name: name)] }
versions = [11, 12, 13].to_h { |number| [number, storefront.versions.create!(name: "Sprint #{number}")] }

[
  ['Card form loses its input on error',    'Bug',     'New',         'Checkout',  12,  'Ada'],
  ['Coupon is applied twice',               'Bug',     'In Progress', 'Checkout',  11,  'Ben'],
  ['Pay with a gift card',                  'Feature', 'New',         'Checkout',  13,  'Chloe'],
  ['Show the balance of a gift card',       'Feature', 'New',         nil,         nil, 'Dana'],
  ['Filter products by size',               'Feature', 'New',         'Catalogue', 12,  'Ben'],
  ['Thumbnails are blurred',                'Bug',     'Resolved',    'Catalogue', nil, 'Chloe'],
  ['Import prices from a spreadsheet',      'Feature', 'In Progress', 'Catalogue', 11,  'Ada'],
  ['Import stock levels every night',       'Feature', 'In Progress', 'Catalogue', nil, 'Emil'],
  ['VAT is rounded the wrong way',          'Bug',     'New',         'Billing',   12,  nil],
  ['Send invoices as PDF',                  'Feature', 'New',         'Billing',   13,  nil],
  ['Refund for order 1042',                 'Support', 'New',         'Billing',   nil, 'Ben'],
  ['Password reset link expires too early', 'Bug',     'New',         'Accounts',  nil, 'Dana'],
  ['Customer cannot change their address',  'Support', 'In Progress', 'Accounts',  nil, 'Emil'],
  ['Session ends during payment',           'Bug',     'Resolved',    nil,         nil, 'Ada'],
  ['Sitemap lists hidden products',         'Bug',     'Resolved',    nil,         nil, 'Dana'],
  ['Typo in the footer',                    'Bug',     'New',         nil,         nil, nil],
  ['Launch the loyalty programme',          'Feature', 'New',         nil,         13,  'Chloe'],
  ['Upgrade the payment library',           'Feature', 'New',         nil,         nil, 'Emil']
].each do |subject, tracker, status, category, sprint, assignee|
  Issue.create!(project: storefront, author: admin, subject: subject, tracker: Tracker.find_by_name(tracker),
                status: IssueStatus.find_by_name(status), category: categories[category],
                fixed_version: versions[sprint], assigned_to: users[assignee])
end

[[2, 12, 'Traced the coupon bug'], [7, 3, 'Read the file format'], [13, 1.5, 'Called the customer']].each do |id, hours, text|
  issue = Issue.find(id)
  TimeEntry.create!(issue: issue, user: issue.assigned_to, author: admin, hours: hours, spent_on: '2024-03-04',
                    comments: text, activity: TimeEntryActivity.find_by_name('Development'))
end
IssueRelation.create!(issue_from: Issue.find(1), issue_to: Issue.find(14), relation_type: 'relates')

# Production's rows are older than any trial.
[Issue, Project, TimeEntry, User, Version].each do |model|
  model.update_all(created_on: '2024-03-04 09:00', updated_on: '2024-03-04 09:00')
end

# Redmine would otherwise make these on first sight, in each session anew.
admin.pref.save!
users.each_value(&:api_key)

Token.create!(user: admin, action: 'api').update_columns(value: 'onlyforthisexample')

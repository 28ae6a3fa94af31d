# Redmine, which closes its database connection after a request that asks for that, as Django does by default.
require File.join(Dir.pwd, 'config/environment')

run(lambda do |request|
  status, headers, body = Rails.application.call(request)
  [status, headers, Rack::BodyProxy.new(body) { ActiveRecord::Base.connection_pool.disconnect! if request['HTTP_X_DISCONNECT'] }]
end)
